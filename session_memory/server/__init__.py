"""The MCP door: tools, resources and prompts, over stdio for one client or over HTTP for a team."""
