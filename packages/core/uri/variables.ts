/** Decoded values by variable name. */
export type Values = Record<string, string | string[]>;

/**
 * What a resource's method is given for a URI template.
 *
 * @example
 * type Read = UriVariables<'billing://invoices/{id}{?fields}'>; // { id: string; fields?: string }
 */
export type UriVariables<Text extends string> = string extends Text
  ? Values
  : Text extends unknown
    ? Flatten<Fields<RequiredSpecs<Expressions<Text>>> & Partial<Fields<OptionalSpecs<Expressions<Text>>>>>
    : never;

type Expressions<Text, Found = never> = Text extends `${string}{${infer Body}}${infer Rest}`
  ? Expressions<Rest, Found | Body>
  : Found;

type OptionalOperator = '?' | '&' | '#';

type OptionalSpecs<Body> = Body extends `${OptionalOperator}${infer List}` ? Specs<List> : never;

type RequiredSpecs<Body> = Body extends `${OptionalOperator}${string}`
  ? never
  : Specs<Body extends `${'+' | '/' | '.' | ';'}${infer List}` ? List : Body>;

type Specs<List> = List extends `${infer First},${infer Rest}` ? First | Specs<Rest> : List;

type Fields<All> = {
  [Spec in All & string as Spec extends `${infer Name}*` ? Name : Spec]: Spec extends `${string}*` ? string[] : string;
};

type Flatten<Type> = { [Key in keyof Type]: Type[Key] } & {};
