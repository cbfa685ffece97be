//! Binds, checks and builds a data flow's graph.
