// HTTP+JSON of A2A 0.3 is the JSON of that version's protobuf. The SDK keeps its codecs for it inside an Express
// router, so this translates it to and from the JSON of 1.0.
import type { Unchecked } from '../../core/hooks.js';
import type { Operation } from '../operations.js';

/** A field of the wrong kind throws a TypeError here, as it does in the SDK's decoders, and is reported likewise. */
type Wire = Unchecked;

function partFrom03({ file, data, ...part }: Wire): Wire {
  if (!file) return { ...part, data: data && (data.data ?? {}) };
  const { fileWithUri = file.file_with_uri, fileWithBytes = file.file_with_bytes, mimeType = file.mime_type } = file;
  return { ...part, url: fileWithUri, raw: fileWithBytes, mediaType: mimeType, filename: file.name };
}

function configFrom03({ authentication, ...config }: Wire): Wire {
  return { ...config, authentication: authentication && { ...authentication, scheme: authentication.schemes?.[0] } };
}

export function bodyFrom03(operation: Operation, body: Wire): Wire {
  if (operation === 'CreateTaskPushNotificationConfig') {
    const { pushNotificationConfig, push_notification_config: snakeCased } = body.config ?? body;
    return configFrom03(pushNotificationConfig ?? snakeCased);
  }
  if (!operation.startsWith('Send')) return body;
  const { content, ...message } = body.message ?? body.request;
  const { configuration } = body;
  const webhook: Wire = configuration?.pushNotification ?? configuration?.push_notification;
  return {
    metadata: body.metadata,
    message: { ...message, parts: content.map(partFrom03) },
    // Protobuf leaves out a false, and cannot tell a length of 0 from none.
    configuration: configuration && {
      returnImmediately: !configuration.blocking,
      historyLength: configuration.historyLength || configuration.history_length || undefined,
      taskPushNotificationConfig: webhook && configFrom03(webhook),
    },
  };
}

function partTo03({ text, raw, url, data, mediaType, filename }: Wire): Wire {
  if (text !== undefined) return { text };
  if (data === undefined)
    return { file: { fileWithUri: url, fileWithBytes: raw, mimeType: mediaType, name: filename } };
  return { data: { data: typeof data === 'object' && !Array.isArray(data) ? data : { value: data } } };
}

function messageTo03({ parts, referenceTaskIds: _none, ...message }: Wire): Wire {
  return { ...message, content: parts.map(partTo03) };
}

function statusTo03({ state, message, timestamp }: Wire): Wire {
  return { state: state.replace('CANCELED', 'CANCELLED'), message: message && messageTo03(message), timestamp };
}

const artifactTo03 = (artifact: Wire): Wire => ({ ...artifact, parts: artifact.parts.map(partTo03) });

function taskTo03({ status, artifacts, history, ...task }: Wire): Wire {
  return {
    ...task,
    status: statusTo03(status),
    artifacts: artifacts?.map(artifactTo03),
    history: history?.map(messageTo03),
  };
}

function configTo03({ taskId, authentication, ...config }: Wire): Wire {
  const { scheme, credentials } = authentication ?? {};
  return {
    name: `tasks/${taskId}/pushNotificationConfigs/${config.id}`,
    pushNotificationConfig: {
      ...config,
      authentication: authentication && { schemes: scheme ? [scheme] : [], credentials },
    },
  };
}

function withSecurity({ securityRequirements, ...rest }: Wire): Wire {
  return { ...rest, security: securityRequirements };
}

function cardTo03({ supportedInterfaces, capabilities, skills = [], ...card }: Wire): Wire {
  const interfaces: Wire[] = supportedInterfaces
    .filter(({ protocolVersion }: Wire) => protocolVersion === '0.3')
    .map(({ url, protocolBinding }: Wire) => ({ url, transport: protocolBinding }));
  const { extendedAgentCard, ...others } = capabilities;
  return {
    ...withSecurity(card),
    protocolVersion: '0.3.0',
    url: interfaces[0].url,
    preferredTransport: interfaces[0].transport,
    additionalInterfaces: interfaces,
    capabilities: others,
    skills: skills.map(withSecurity),
    supportsAuthenticatedExtendedCard: extendedAgentCard,
  };
}

/** A stream's event, or the result of a send. */
export function eventTo03({ task, message, statusUpdate, artifactUpdate }: Wire, final: boolean): Wire {
  return {
    task: task && taskTo03(task),
    message: message && messageTo03(message),
    statusUpdate: statusUpdate && { ...statusUpdate, status: statusTo03(statusUpdate.status), final },
    artifactUpdate: artifactUpdate && { ...artifactUpdate, artifact: artifactTo03(artifactUpdate.artifact) },
  };
}

export function resultTo03(operation: Operation, result: Wire): Wire {
  switch (operation) {
    case 'SendMessage':
      return eventTo03(result, true);
    case 'GetTask':
    case 'CancelTask':
      return taskTo03(result);
    case 'ListTasks':
      return { ...result, tasks: result.tasks.map(taskTo03) };
    case 'ListTaskPushNotificationConfigs':
      return { configs: (result.configs ?? []).map(configTo03) };
    case 'GetExtendedAgentCard':
      return cardTo03(result);
    default:
      return configTo03(result);
  }
}
