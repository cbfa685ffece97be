//! Reads Microsoft's package formats into the model.
