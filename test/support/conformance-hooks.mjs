// The conformance CLI imports `globSync`, which Node 20 lacks, but calls it only for reports that we do not ask for.
const FS_WITH_GLOB = `data:text/javascript,${encodeURIComponent(
  "export * from 'node:fs'; export function globSync() { throw new Error('fs.globSync needs Node 22'); }",
)}`;

export function resolve(specifier, context, next) {
  return specifier === 'fs' && context.parentURL?.includes('/@modelcontextprotocol/conformance/')
    ? { url: FS_WITH_GLOB, shortCircuit: true }
    : next(specifier, context);
}
