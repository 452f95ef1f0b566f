"""From a response's bytes to documents, without passing a broken body off as a whole one."""
