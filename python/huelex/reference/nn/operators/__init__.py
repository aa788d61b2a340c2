"""One module for each file of cpp/nn/operators."""
