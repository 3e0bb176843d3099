"""Results as text, tables, pages and letters, and audits of whole populations."""
