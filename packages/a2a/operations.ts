export interface OperationNames {
  /** Its JSON-RPC methods in the older versions. In 1.0, and over gRPC, it goes by its own name. */
  readonly '0.3'?: string;
  readonly '0.1'?: string;
  /** Its HTTP+JSON routes in 1.0, below `/a2a`. Those of 0.3 have `/v1` before them. */
  readonly routes: readonly `${'GET' | 'POST' | 'DELETE'} /${string}`[];
  readonly routes03?: OperationNames['routes'];
}

const CONFIGS = '/tasks/{taskId}/pushNotificationConfigs';

/** All that the agent serves. The bindings route by this table, so nothing is reachable that is not in it. */
export const OPERATIONS = {
  SendMessage: { '0.3': 'message/send', '0.1': 'tasks/send', routes: ['POST /message:send'] },
  SendStreamingMessage: { '0.3': 'message/stream', '0.1': 'tasks/sendSubscribe', routes: ['POST /message:stream'] },
  SubscribeToTask: {
    '0.3': 'tasks/resubscribe',
    '0.1': 'tasks/resubscribe',
    routes: ['POST /tasks/{id}:subscribe', 'GET /tasks/{id}:subscribe'],
  },
  CancelTask: { '0.3': 'tasks/cancel', '0.1': 'tasks/cancel', routes: ['POST /tasks/{id}:cancel'] },
  GetTask: { '0.3': 'tasks/get', '0.1': 'tasks/get', routes: ['GET /tasks/{id}'] },
  ListTasks: { routes: ['GET /tasks'] },
  CreateTaskPushNotificationConfig: {
    '0.3': 'tasks/pushNotificationConfig/set',
    '0.1': 'tasks/pushNotification/set',
    routes: [`POST ${CONFIGS}`],
  },
  GetTaskPushNotificationConfig: {
    '0.3': 'tasks/pushNotificationConfig/get',
    '0.1': 'tasks/pushNotification/get',
    routes: [`GET ${CONFIGS}/{id}`],
  },
  ListTaskPushNotificationConfigs: { '0.3': 'tasks/pushNotificationConfig/list', routes: [`GET ${CONFIGS}`] },
  DeleteTaskPushNotificationConfig: {
    '0.3': 'tasks/pushNotificationConfig/delete',
    routes: [`DELETE ${CONFIGS}/{id}`],
  },
  GetExtendedAgentCard: {
    '0.3': 'agent/getAuthenticatedExtendedCard',
    routes: ['GET /extendedAgentCard'],
    routes03: ['GET /card'],
  },
} as const satisfies Record<string, OperationNames>;

export type Operation = keyof typeof OPERATIONS;

export const OPERATION_ENTRIES = Object.entries(OPERATIONS) as [Operation, OperationNames][];
