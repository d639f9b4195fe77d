"""From a study file and a table, in any format, to cases."""
