import { auth, discoverOAuthServerInfo, PrivateKeyJwtProvider, UnauthorizedError } from '@modelcontextprotocol/client';
import type {
  OAuthClientProvider,
  OAuthDiscoveryState,
  StoredOAuthClientInformation,
  StoredOAuthTokens,
} from '@modelcontextprotocol/client';
import { McpToolset } from 'placard/client';
import type { ToolsetOptions } from 'placard/client';

export interface Scenario {
  url: string;
  scenario: string;
  context: Record<string, any>;
}

const REDIRECT_URL = 'http://127.0.0.1/callback';

/** An SDK auth provider whose user agrees at once. */
function browser({ url, context }: Scenario) {
  let client: StoredOAuthClientInformation | undefined = context.client_id && {
    client_id: context.client_id,
    client_secret: context.client_secret,
    issuer: context.issuer,
  };
  let tokens: StoredOAuthTokens | undefined;
  let discovered: OAuthDiscoveryState | undefined;
  let verifier = '';
  let callback = new URLSearchParams();
  const provider: OAuthClientProvider = {
    redirectUrl: REDIRECT_URL,
    // The suite expects this id. Nothing fetches it.
    clientMetadataUrl: 'https://conformance-test.local/client-metadata.json',
    clientMetadata: { client_name: 'placard', redirect_uris: [REDIRECT_URL] },
    clientInformation: () => client,
    saveClientInformation: (saved) => void (client = saved),
    tokens: () => tokens,
    saveTokens: (saved) => void (tokens = saved),
    codeVerifier: () => verifier,
    saveCodeVerifier: (saved) => void (verifier = saved),
    discoveryState: () => discovered,
    saveDiscoveryState: (saved) => void (discovered = saved),
    async redirectToAuthorization(page) {
      callback = new URL((await fetch(page, { redirect: 'manual' })).headers.get('location')!).searchParams;
    },
  };
  async function signedIn<T>(work: () => Promise<T>, attempts = 2): Promise<T> {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof UnauthorizedError) || attempts === 0) throw error;
      await auth(provider, {
        serverUrl: url,
        authorizationCode: callback.get('code')!,
        iss: callback.get('iss') ?? undefined,
      });
      discovered = undefined;
      return signedIn(work, attempts - 1);
    }
  }
  return { provider, signedIn };
}

async function credentials({ url, scenario, context }: Scenario): Promise<Partial<ToolsetOptions> | undefined> {
  if (!scenario.startsWith('auth/client-credentials')) return undefined;
  const issuer = (await discoverOAuthServerInfo(url)).authorizationServerUrl;
  const {
    client_id: clientId,
    client_secret: clientSecret,
    private_key_pem: privateKey,
    signing_algorithm: algorithm,
  } = context;
  return clientSecret
    ? { oauth: { issuer, clientId, clientSecret } }
    : { authProvider: new PrivateKeyJwtProvider({ clientId, privateKey, algorithm, expectedIssuer: issuer }) };
}

/** Connects and uses all that the server offers. */
export async function play(scenario: Scenario) {
  const { provider, signedIn } = browser(scenario);
  const signIn = (await credentials(scenario)) ?? { authProvider: provider };
  const toolset = await signedIn(() =>
    McpToolset.connect({ url: scenario.url, ...signIn, onElicit: () => ({ action: 'accept' }) }),
  );
  try {
    const { tools, resources, prompts } = toolset.offer;
    const argumentsFor = (name: string) =>
      name === 'add_numbers' ? { a: 1, b: 2 } : name.endsWith('_echo') ? { schema: tools[0]?.inputSchema } : {};
    const calls = scenario.context.toolCalls ?? tools.map(({ name }) => ({ name, arguments: argumentsFor(name) }));
    // That scenario only lists.
    if (scenario.scenario === 'json-schema-ref-no-deref') return;
    for (const call of calls) await signedIn(() => toolset.callTool(call.name, call.arguments));
    for (const { uri } of resources) await toolset.readResource(uri);
    for (const { name } of prompts) await toolset.getPrompt(name);
  } finally {
    await toolset.close();
  }
}
