"""Short forms around the operators that the user added, each fitted from many starts."""
