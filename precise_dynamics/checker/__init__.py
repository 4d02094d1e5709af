"""The trusted core: it turns a System and hints into enclosures, or declines."""
