export function mcpAddress(server: string, toolsets: string | undefined): URL {
  return new URL(`${server}/mcp${toolsets ? `?toolsets=${encodeURIComponent(toolsets).replaceAll("%2C", ",")}` : ""}`);
}
