"""The stored state of every class that a casebook can hold, by the part of casewise that has the class."""
