"""`diff`: how two policies differ in meaning."""
