import { complainTo, describePlace, type Problem } from '../problems.js';
import { templateShape, UriRouter } from '../uri/index.js';
import type { Handler } from './handler.js';
import { checkView } from './views.js';

/** Everything that an app publishes, at one moment. It never changes; the app swaps it for another. */
export interface Catalog {
  /** By id. */
  readonly handlers: ReadonlyMap<string, Handler>;
  readonly tools: ReadonlyMap<string, Handler>;
  readonly prompts: ReadonlyMap<string, Handler>;
  readonly skills: ReadonlyMap<string, Handler>;
  /** By URI. */
  readonly resources: ReadonlyMap<string, Handler>;
  /** By the template's text. */
  readonly templates: ReadonlyMap<string, Handler>;
  readonly router: UriRouter<Handler>;
}

/** Indexes handlers. One whose name is already taken is left out and added to `problems`. */
export function buildCatalog(all: Iterable<Handler>, problems: Problem[]): Catalog {
  const index = (): Map<string, Handler> => new Map();
  const [handlers, tools, prompts, skills] = [index(), index(), index(), index()];
  const [resources, templates, shapes] = [index(), index(), index()];

  const claim = (taken: Map<string, Handler>, key: string, handler: Handler, what: string): boolean => {
    const first = taken.get(key);
    if (!first) return !!taken.set(key, handler);
    complainTo(problems, handler.info)(
      handler.template ? 'DUPLICATE_URI' : 'DUPLICATE_NAME',
      `The ${what} is already published by ${describePlace(first.info)}`,
      'Change one of the two, or give an instance a prefix with `configure(service, { prefix })`.',
    );
    return false;
  };

  for (const handler of all) {
    const { kind, name, skill, template } = handler;
    if (kind === 'tool' && !claim(tools, name, handler, `tool \`${name}\``)) continue;
    if (kind === 'prompt' && !claim(prompts, name, handler, `prompt \`${name}\``)) continue;
    if (skill && !claim(skills, skill.id, handler, `skill \`${skill.id}\``)) continue;
    if (template) {
      if (!claim(shapes, templateShape(template), handler, `URI \`${template.text}\``)) continue;
      (template.variables.length > 0 ? templates : resources).set(template.text, handler);
    }
    handlers.set(handler.id, handler);
  }

  const router = new UriRouter([...shapes.values()].map((handler) => [handler.template!, handler] as const));
  for (const tool of tools.values()) checkView(tool, router, complainTo(problems, tool.info));
  return { handlers, tools, prompts, skills, resources, templates, router };
}
