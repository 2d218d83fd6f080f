"""council inside other agents: their skills, and the MCP server."""
