"""From a response's bytes to documents. A broken body is never taken for a whole one."""
