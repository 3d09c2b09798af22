"""The methods: each turns linked edges into a `Solution`."""
