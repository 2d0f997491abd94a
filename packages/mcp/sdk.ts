// `placard/sdk`: the exact MCP SDK that Placard runs on.
export * from '@modelcontextprotocol/server';
export * from '@modelcontextprotocol/server/stdio';
