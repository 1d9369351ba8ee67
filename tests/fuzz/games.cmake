# The parsers of the Go engine and of the spiking networks.
