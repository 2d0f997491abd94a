import 'reflect-metadata';
import { Type } from 'class-transformer';
import { IsDate, IsEnum, IsInt, IsString, Min, ValidateNested } from 'class-validator';
import { Tool } from 'placard';
import { Describe, dto } from 'placard/class-validator';

enum Reason {
  Damaged = 'damaged',
  Other = 'other',
}

class LineDto {
  @IsString() sku!: string;
  @Describe('In whole minor units') @IsInt() @Min(1) amount!: number;
}

class RefundDto {
  @IsEnum(Reason) reason: Reason = Reason.Other;
  @IsDate() bought!: Date;
  @ValidateNested({ each: true }) @Type(() => LineDto) lines!: LineDto[];

  total(): number {
    return this.lines.reduce((sum, line) => sum + line.amount, 0);
  }
}

class QuoteDto {
  @IsInt() total!: number;
  @IsEnum(Reason) reason!: Reason;
}

export class Refunds {
  @Tool({ description: 'Quote a refund', input: dto(RefundDto), output: dto(QuoteDto), readOnly: true })
  quote(request: RefundDto): QuoteDto {
    return { total: request.total(), reason: request.reason };
  }

  @Tool({ description: 'Say whether a refund needs approval', readOnly: true })
  needsApproval(request: RefundDto): boolean {
    return request.total() > 10_000;
  }
}
