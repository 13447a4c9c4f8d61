//! LogicScript's values, heap and built-in functions.
