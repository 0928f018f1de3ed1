"""What certboost reads from files and writes to them."""
