"""The pages of `casewise open`."""
