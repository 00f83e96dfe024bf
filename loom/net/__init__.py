"""Talk to the network: HTTP to a service, OAuth, and the public web. Nothing here knows of the vault."""
