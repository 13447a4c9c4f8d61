//! The LogicScript checker: names, steps, tools, taint and write gates.
