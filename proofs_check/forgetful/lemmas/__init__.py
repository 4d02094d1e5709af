"""The paper's statements as properties, tried on drawn examples."""
