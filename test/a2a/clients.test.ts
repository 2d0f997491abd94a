import { randomUUID } from 'node:crypto';
import { SendMessageRequest, StreamResponse, Task, TaskPushNotificationConfig } from '@a2a-js/sdk';
import * as current from '@a2a-js/sdk/client';
import { GrpcTransportFactory } from '@a2a-js/sdk/client/grpc';
import * as legacy from 'a2a-sdk-0.3/client';
import { GrpcTransportFactory as LegacyGrpcTransportFactory } from 'a2a-sdk-0.3/client/grpc';
import { describe, expect, test } from 'vitest';
import { KEYS, message, serveDesk, skill, stateOf, webhook } from './support.js';

const BINDINGS = ['JSONRPC', 'HTTP+JSON', 'GRPC'] as const;
const REFUND = { invoiceId: 'INV-7', amount: 5000 };
const as = (key: string) => ({ serviceParameters: { 'x-api-key': key } });
const CLERK = as(KEYS.clerk);

async function collect<T>(events: AsyncIterable<T>): Promise<any[]> {
  const all = [];
  for await (const event of events) all.push(event);
  return all;
}

async function start(binding: string, options = {}) {
  const served = await serveDesk(options);
  if (binding === 'GRPC') await served.app.grpc({ port: 0 });
  return served;
}

describe.each(BINDINGS)('the 1.x client over %s', (binding) => {
  const connect = (url: string, path?: string) =>
    new current.ClientFactory({
      transports: [
        new current.JsonRpcTransportFactory(),
        new current.RestTransportFactory(),
        new GrpcTransportFactory(),
      ],
      preferredTransports: [binding],
    }).createFromUrl(url, path);
  const request = (sent: object, configuration?: object) =>
    SendMessageRequest.fromJSON({ message: sent, configuration });

  test('finds the card and finishes a refund, with a stream and a webhook', async () => {
    const [{ url, desk }, hook] = [await start(binding), await webhook()];
    const client = await connect(url);
    const configuration = { taskPushNotificationConfig: { url: hook.url, token: 'mine' } };
    const stream = async (sent: SendMessageRequest) =>
      (await collect(client.sendMessageStream(sent, CLERK))).map((event): any => StreamResponse.toJSON(event));

    const asked = await stream(request(message(REFUND), configuration));
    expect(stateOf(asked.at(-1).statusUpdate)).toBe('INPUT_REQUIRED');
    const { id } = asked[0].task;
    expect((await stream(request(message('yes', { taskId: id })))).slice(-2)).toMatchObject([
      { artifactUpdate: { artifact: { parts: [{ data: REFUND }] } } },
      { statusUpdate: { status: { state: 'TASK_STATE_COMPLETED' } } },
    ]);
    expect(desk.done).toEqual(['refund INV-7 5000']);
    await expect.poll(() => hook.states().at(-1), { timeout: 10_000 }).toBe('COMPLETED');
    expect(hook.received[0]!.headers['x-a2a-notification-token']).toBe('mine');
  });

  test('gets, lists, subscribes, cancels, keeps push configs and reads the extended card', async () => {
    const [{ url }, hook] = [await start(binding), await webhook()];
    const client = await connect(url, '/.well-known/agent.json');
    const { id } = (await client.sendMessage(
      request(message('hang', skill('script')), { returnImmediately: true }),
      CLERK,
    )) as Task;
    const ids = { tenant: '', id };
    expect((await client.getTask({ ...ids, historyLength: 0 }, CLERK)).history).toEqual([]);
    const page = { tenant: '', contextId: '', status: 0, pageToken: '', statusTimestampAfter: undefined };
    expect(await client.listTasks(page, CLERK)).toMatchObject({ totalSize: 1, tasks: [{ id }] });

    const config = TaskPushNotificationConfig.fromJSON({
      taskId: id,
      id: 'a',
      url: hook.url,
      authentication: { scheme: 'Bearer', credentials: 'c' },
    });
    const configs = async () =>
      (await client.listTaskPushNotificationConfig({ ...page, taskId: id, pageSize: 0 }, CLERK)).configs;
    expect(await client.createTaskPushNotificationConfig(config, CLERK)).toEqual(config);
    expect([await client.getTaskPushNotificationConfig(config, CLERK)]).toEqual(await configs());
    await client.deleteTaskPushNotificationConfig(config, CLERK);
    expect(await configs()).toEqual([]);

    const events = client.resubscribeTask(ids, CLERK);
    await events.next();
    expect(stateOf(Task.toJSON(await client.cancelTask({ ...ids, metadata: {} }, CLERK)))).toBe('CANCELED');
    expect(StreamResponse.toJSON((await collect(events)).at(-1))).toMatchObject({
      statusUpdate: { status: { state: 'TASK_STATE_CANCELED' } },
    });

    await expect(client.getTask(ids, as(KEYS.other))).rejects.toMatchObject({ name: 'TaskNotFoundError' });
    await expect(client.getTask(ids)).rejects.toThrow(/401|Sign in/);
    expect((await client.getAgentCard(as(KEYS.admin))).skills.map((each) => each.id)).toContain('vault');
  });

  test('is told of a limit, also on a stream', async () => {
    const { url } = await start(binding, { rateLimit: { requestsPerMinute: 1 } });
    const client = await connect(url);
    await client.sendMessage(request(message('hm')), CLERK);
    await expect(client.sendMessage(request(message('hm')), CLERK)).rejects.toThrow('Too many requests');
    await expect(collect(client.sendMessageStream(request(message('hm')), CLERK))).rejects.toThrow('Too many requests');
  });
});

describe.each(BINDINGS)('the 0.3 client over %s', (binding) => {
  const connect = (url: string, path?: string) =>
    new legacy.ClientFactory({
      transports: [
        new legacy.JsonRpcTransportFactory(),
        new legacy.RestTransportFactory(),
        new LegacyGrpcTransportFactory(),
      ],
      preferredTransports: [binding],
    }).createFromUrl(url, path);
  const said = (part: object, more?: object): any => ({
    kind: 'message',
    messageId: randomUUID(),
    role: 'user',
    parts: [part],
    ...more,
  });

  test('finds the card and finishes a refund, with a stream and a webhook', async () => {
    const [{ url, desk }, hook] = [await start(binding), await webhook()];
    const client = await connect(url);
    const configuration = { pushNotificationConfig: { url: hook.url, token: 'mine' } };
    const asked = await collect(
      client.sendMessageStream({ message: said({ kind: 'data', data: REFUND }), configuration }, CLERK),
    );
    expect(asked.at(-1)).toMatchObject({ status: { state: 'input-required' }, final: true });

    const { id } = asked[0];
    const done = {
      kind: 'task',
      id,
      status: { state: 'completed' },
      artifacts: [{ parts: [{ kind: 'data', data: REFUND }] }],
    };
    expect(
      await client.sendMessage({ message: said({ kind: 'text', text: 'yes' }, { taskId: id }) }, CLERK),
    ).toMatchObject(done);
    expect(desk.done).toEqual(['refund INV-7 5000']);
    await expect.poll(() => hook.received.at(-1)?.body, { timeout: 10_000 }).toMatchObject(done);
  });

  test('gets, subscribes, cancels, keeps push configs and reads the extended card', async () => {
    const [{ url }, hook] = [await start(binding), await webhook()];
    const client = await connect(url, '/.well-known/agent.json');
    const hang = said({ kind: 'text', text: 'hang' }, skill('script'));
    const { id } = (await client.sendMessage({ message: hang, configuration: { blocking: false } }, CLERK)) as any;
    expect((await client.getTask({ id }, CLERK)).status.state).toBe('working');

    const config = {
      taskId: id,
      pushNotificationConfig: { id: 'a', url: hook.url, authentication: { schemes: ['Bearer'], credentials: 'c' } },
    };
    const shown = {
      taskId: id,
      pushNotificationConfig: { id: 'a', url: hook.url, authentication: { schemes: ['Bearer'] } },
    };
    const named = { id, pushNotificationConfigId: 'a' };
    expect(await client.setTaskPushNotificationConfig(config, CLERK)).toMatchObject(config);
    expect(await client.getTaskPushNotificationConfig(named, CLERK)).toMatchObject(shown);
    expect(await client.listTaskPushNotificationConfig({ id }, CLERK)).toMatchObject([shown]);
    await client.deleteTaskPushNotificationConfig(named, CLERK);
    expect(await client.listTaskPushNotificationConfig({ id }, CLERK)).toEqual([]);

    const events = client.resubscribeTask({ id }, CLERK);
    await events.next();
    expect((await client.cancelTask({ id }, CLERK)).status.state).toBe('canceled');
    expect((await collect(events)).at(-1)).toMatchObject({ status: { state: 'canceled' }, final: true });
    await expect(client.getTask({ id }, as(KEYS.other))).rejects.toThrow(/not.?found|Unknown task/i);
    const card = await client.getAgentCard(as(KEYS.admin));
    expect(card.skills.map((each) => each.id)).toContain('vault');
    expect(card.securitySchemes).toMatchObject({ apiKey: { type: 'apiKey', name: 'X-API-Key' } });
  });
});
