"""Records that flow between stages, the tables' schemas, and the types of policies and manifests."""
