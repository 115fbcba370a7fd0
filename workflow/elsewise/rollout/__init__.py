"""The one episode loop, its simulators, abstractions and default actions."""
