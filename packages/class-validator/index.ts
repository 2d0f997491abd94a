import { readClassesWith } from '../core/schema/parameter.js';
import { dto } from './dto.js';
import { isDto } from './model.js';

export { Describe } from './describe.js';
export { dto } from './dto.js';

declare module '../core/decorators.js' {
  interface ParameterReaders {
    classValidator: true;
  }
}

readClassesWith((type) => (isDto(type) ? dto(type) : undefined));
