export type { ClientCredentials, Credentials } from './credentials.js';
export { RemoteError } from './errors.js';
export type { RemoteErrorCode } from './errors.js';
export type { Started } from './mcp/call-tool.js';
export type { Offer } from './mcp/listings.js';
export type { CallOptions, ElicitHandler, SampleHandler, ToolsetOptions, ToolsetSettings } from './mcp/options.js';
export type { McpTask, TaskState } from './mcp/task.js';
export { McpToolset } from './mcp/toolset.js';
export type { CompletionQuery, ServerFacts } from './mcp/toolset.js';
export type { AgentCard } from './a2a/card.js';
export { A2aClient } from './a2a/client.js';
export type { A2aCallOptions, A2aClientOptions, A2aSendOptions } from './a2a/client.js';
export type {
  A2aArtifact,
  A2aEvent,
  A2aInput,
  A2aMessage,
  A2aPart,
  A2aState,
  A2aStatus,
  A2aTask,
  A2aVersion,
} from './a2a/types.js';
export type { ServerEntry } from './manager/entry.js';
export { McpServerManager } from './manager/manager.js';
export type { ManagerOptions } from './manager/manager.js';
export type { ServerStatus } from './manager/supervised.js';
export { mount } from './mount/mount.js';
export type { MountOptions } from './mount/mount.js';
