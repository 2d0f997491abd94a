import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { AgentCard, Task, TaskArtifactUpdateEvent, TaskStatusUpdateEvent } from '@a2a-js/sdk';
import { AgentEvent, DefaultRequestHandler, InMemoryTaskStore } from '@a2a-js/sdk/server';
import type { AgentExecutor, TaskStore } from '@a2a-js/sdk/server';
import { DatabaseTaskStore } from '@a2a-js/sdk/server/database';
import { agentCardHandler, jsonRpcHandler, UserBuilder } from '@a2a-js/sdk/server/express';
import express from 'express';
import { Kysely, SqliteDialect } from 'kysely';
import Libsql from 'libsql';
import { INFO, reminder, SKILL } from '../work.js';
import { LOOPBACK, setup } from './hosting.js';

/** On Placard's driver and with its durability: a write-ahead log, synced at each commit. */
function sqliteStore(): TaskStore {
  const cli = fileURLToPath(new URL('../../node_modules/@a2a-js/sdk/dist/cli/a2a_db.js', import.meta.url));
  const database = new Libsql('tasks.sqlite');
  database.exec('pragma journal_mode = wal; pragma synchronous = full; pragma fullfsync = on');
  database.exec(execFileSync(process.execPath, [cli, 'upgrade', '--sql', '--dialect', 'sqlite']).toString());
  return new DatabaseTaskStore(new Kysely({ dialect: new SqliteDialect({ database: database as never }) }));
}

/** The fewest events that make a task with an artifact. */
const executor: AgentExecutor = {
  async execute({ taskId, contextId, userMessage }, bus) {
    const artifact = { artifactId: SKILL.id, parts: [{ text: reminder(userMessage.parts[0]!.content!.value) }] };
    const status = { state: 'TASK_STATE_COMPLETED' };
    bus.publish(AgentEvent.task(Task.fromJSON({ id: taskId, contextId, status: { state: 'TASK_STATE_WORKING' } })));
    bus.publish(AgentEvent.artifactUpdate(TaskArtifactUpdateEvent.fromJSON({ taskId, contextId, artifact })));
    bus.publish(AgentEvent.statusUpdate(TaskStatusUpdateEvent.fromJSON({ taskId, contextId, status })));
    bus.finished();
  },
  cancelTask: async () => {},
};

const url = `http://${LOOPBACK}:${setup.port}/a2a`;
const supportedInterfaces = [{ url, protocolBinding: 'JSONRPC', protocolVersion: '1.0' }];
const card = AgentCard.fromJSON({ ...INFO, supportedInterfaces, capabilities: { streaming: true }, skills: [SKILL] });
const store = setup.store === 'sqlite' ? sqliteStore() : new InMemoryTaskStore();
const requestHandler = new DefaultRequestHandler(card, store, executor);

express()
  .use('/a2a', jsonRpcHandler({ requestHandler, userBuilder: UserBuilder.noAuthentication }))
  .use('/.well-known/agent-card.json', agentCardHandler({ agentCardProvider: requestHandler }))
  .listen(setup.port, LOOPBACK);
