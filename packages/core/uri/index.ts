export { UriRouter } from './router.js';
export { parseTemplate, templateShape, type UriTemplate } from './template.js';
export { TemplateError } from './template-error.js';
export type { UriVariables } from './variables.js';
