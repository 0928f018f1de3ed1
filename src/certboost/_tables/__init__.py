"""Read and write tables as people save them."""
