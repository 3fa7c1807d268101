"""Help for plugin authors: scaffolding, contract checks, descriptions and the schema."""
