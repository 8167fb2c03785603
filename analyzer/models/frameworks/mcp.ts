/** Servers of the Model Context Protocol, by its own SDK, FastMCP or mcp-handler. */
import type { BodyLimit, Row } from '../row.js';
import { MEBIBYTE, message } from './messages.js';

const SDK =
  '{@modelcontextprotocol/{sdk/server{,/mcp,/index,/sse,/streamableHttp,/webStandardStreamableHttp},server,node},@hono/mcp}';
const MAX_MESSAGE = 4 * MEBIBYTE;

export const MCP_LIMIT: BodyLimit = { name: 'the MCP transport', option: '0.maxRequestBodySize', bytes: MAX_MESSAGE };

export const MCP: Row[] = [
  { api: `{${SDK}:{McpServer,Server},fastmcp:FastMCP}`, returns: 'mcp#Server:' },
  {
    api: `${SDK}:{{,Node,WebStandard}StreamableHTTPServerTransport,SSEServerTransport,StreamableHTTPTransport}`,
    returns: 'mcp#Transport:',
  },
  { api: 'mcp#Server:server', is: 'mcp#Server:' },
  {
    api: 'mcp#Server:{tool,prompt,resource,register{Tool,Prompt,Resource},add{Tool,Prompt},setRequestHandler}',
    serves: true,
  },
  { api: 'mcp#Server:{connect,start}', flows: [] },
  { api: '{mcp-handler,@vercel/mcp-adapter}:createMcpHandler', flows: ['mcp#Server: -> 0(0)'] },
  { api: '@modelcontextprotocol/sdk/server/express:createMcpExpressApp', returns: 'express#Router:' },
  {
    api: 'mcp#Arguments:',
    input: { ...message(MAX_MESSAGE, 'the default limit of the MCP transport'), format: 'json' },
  },
];
