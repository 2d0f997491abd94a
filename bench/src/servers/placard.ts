import { createApp, oauth2 } from 'placard';
import { INFO } from '../work.js';
import { serveExpress, serveFetch, setup } from './hosting.js';
import { rateLimit, services } from './placard-services.js';

const { issuer, host, port, limits } = setup;
const guards = issuer && {
  auth: oauth2({ issuer, jwksUrl: `${issuer}/keys`, audience: INFO.name, scopes: { read: 'Read invoices' } }),
  scopes: ['read'],
};
const app = createApp({ ...INFO, services: services(setup), rateLimit, limits, ...guards });

if (host === 'stdio') await app.stdio();
else if (host === 'express') await serveExpress(app.handler);
else if (host === 'fetch') await serveFetch(app.fetch);
else await app.listen({ port });
