import { chromium, type Browser, type BrowserContextOptions } from 'playwright-core';
import { afterAll, expect, onTestFinished } from 'vitest';
import { chromiumPath } from '../support/servers.js';

const QUIET = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

let launching: Promise<Browser> | undefined;
afterAll(async () => (await launching)?.close());

/** A tab that fails its test if the page throws, breaks its content policy or asks another origin for anything. */
export async function openTab(url: string, options?: BrowserContextOptions) {
  const browser = await (launching ??= chromium.launch({ executablePath: chromiumPath(), args: QUIET }));
  const context = await browser.newContext(options);
  const page = await context.newPage();
  const faults: string[] = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));
  page.on('request', (request) => {
    if (!request.url().startsWith(`${new URL(url).origin}/`)) faults.push(request.url());
  });
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  await page.goto(url);

  const result = page.getByRole('region', { name: 'Result' });
  const reply = page.getByRole('region', { name: 'Reply' }).last();
  const enter = async (label: string, text: string) => {
    await page.getByRole('textbox', { name: label }).fill(text);
    await page.keyboard.press('Enter');
  };
  return {
    page,
    result,
    reply,
    callAs: (id: string) => enter('Calling as', id),
    tell: (text: string) => enter('Message', text),
    /** Waits for the agent's latest task to reach a state, and gives its text. */
    replied: async (state: string) => {
      await expect.poll(() => reply.locator('.badge').innerText()).toBe(state);
      return reply.innerText();
    },
    question: page.getByRole('region', { name: 'Question' }),
    field: (name: string) => page.getByRole('main').getByLabel(new RegExp(`^${name.replace(/[[\]]/g, '\\$&')}(?!\\[)`)),
    press: (name: string) => page.getByRole('button', { name, exact: true }).click(),
    go: async (view: string, item?: string) => {
      await page.getByRole('navigation', { name: 'Views' }).getByRole('link', { name: view }).click();
      await expect.poll(async () => (await page.title()).startsWith(view)).toBe(true);
      if (!item) return;
      await page.getByRole('main').getByRole('link').getByText(item, { exact: true }).click();
      await page.locator('main a[aria-current=true]').getByText(item, { exact: true }).waitFor();
    },
    /** Waits for the call on show to reach a status, and gives its text. */
    settled: async (status: string) => {
      await expect.poll(() => result.getByRole('status').innerText()).toBe(status);
      return result.innerText();
    },
  };
}
