export { apiKey, type ApiKeyOptions } from './api-key.js';
export { describeAuth } from './auth-option.js';
export type { Authenticator, AuthOption, AuthRequest, AuthScheme, Identity } from './authenticator.js';
export { oauth2 } from './oauth2.js';
export type { OAuth2Options } from './oauth2-options.js';
export type { GateOptions } from './options.js';
export { checkGateOptions } from './settings.js';
