"""The answer's near neighbours, which a probability among the forms found has to count."""
