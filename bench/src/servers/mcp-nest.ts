import 'reflect-metadata';
import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { Payload } from '@nestjs/microservices';
import { McpController, McpStrategy, Prompt, ResourceTemplate, Tool } from '@rekog/mcp-nest';
import { StdioTransport, StreamableHttpTransport } from '@rekog/mcp-nest';
import { INFO, jobs, PROMPT, PromptInput, promptResult, resourceResult, TEMPLATE, toolResult } from '../work.js';
import type { Job } from '../work.js';
import { LOOPBACK, setup } from './hosting.js';

function toolController(job: Job): new () => object {
  @McpController()
  class Tools {
    @Tool({ name: job.name, description: job.description, parameters: job.input, outputSchema: job.output })
    run(@Payload() args: unknown): object {
      return toolResult(job, args);
    }
  }
  return Tools;
}

@McpController()
class Library {
  @ResourceTemplate({ name: 'invoice', uriTemplate: TEMPLATE })
  invoice(@Payload() { id }: { id: string }): object {
    return resourceResult(id);
  }

  @Prompt({ ...PROMPT, parameters: PromptInput })
  reminder(@Payload() { customerId }: { customerId: string }): object {
    return promptResult(customerId);
  }
}

@Module({ controllers: [...jobs(setup.tools).map(toolController), Library] })
class AppModule {}

const transport =
  setup.host === 'stdio'
    ? new StdioTransport()
    : new StreamableHttpTransport({ statefulMode: true, enableJsonResponse: true });
const strategy = new McpStrategy({ ...INFO, transports: [transport], logging: false });

if (setup.host === 'stdio') {
  await (await NestFactory.createMicroservice(AppModule, { strategy, logger: false })).listen();
} else {
  const adapter =
    setup.host === 'express'
      ? new (await import('@nestjs/platform-express')).ExpressAdapter()
      : new (await import('@nestjs/platform-fastify')).FastifyAdapter();
  const app = await NestFactory.create(AppModule, adapter, { logger: false });
  strategy.setHttpAdapter(app.getHttpAdapter());
  app.connectMicroservice({ strategy });
  await app.startAllMicroservices();
  await app.listen(setup.port, LOOPBACK);
}
