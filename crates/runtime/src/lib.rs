//! Runs packages: containers, tasks, variables and validation.
