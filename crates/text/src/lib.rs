//! Reads the YAML text format into the model.
