"""Search by trying records: for black boxes, and for samples of real rows."""
