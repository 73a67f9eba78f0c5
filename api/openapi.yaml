openapi: 3.0.3
info:
  title: Keyward
  version: 1.0.0
  description: |
    Keyward issues and manages software licenses. Each consumer keeps its licenses with one provider,
    the built-in `local`, or its own account at `statamic` or `keygen`. It uses the same routes for each, and a field,
    filter or route that its provider lacks is 422 `unsupported_by_provider`.

    Send a token as `Authorization: Bearer <token>`. A request body is JSON whatever its `Content-Type`,
    and at most 64 KiB, or 8 MiB for an import. An unknown or mistyped field is a 422 that names it, and so is an
    unknown query parameter, unless its name starts with `_`.

    An empty string is a 422 too, in a body or a query, since it usually comes from a variable that was never set. Leave
    the field out. Only `label`, `reason`, `reference`, `email`, the paging parameters, and the contents of
    `metadata` and `headers` may be empty. A NUL character is a 422, except in `metadata` and in a pasted
    `key` or `consumer`. A route that takes no body refuses any but `{}`.

    A success is `{"data": ...}`, with `meta` on lists. A failure is an RFC 9457 problem document with a
    stable `code`. Times are RFC 3339 in UTC. Codes and statuses are open sets, and answers may gain
    fields, so a client should accept what it does not know.

    The examples from Licenses to Validation work in order with the built-in provider, which has no inventory. Leave the
    deletes, `rotate` and Stripe for last. The two that send mail need mail switched on.

    At `/docs`, press Authorize first. The page then replaces `YOUR_CONSUMER_ID` with the `id` from `GET /api/me`, and
    `YOUR_LICENSE_ID` and the example key with those of the license that you last created there.
    Other ids are yours to fill in.

    ### Rate limits

    A consumer's tokens share its `rate_limit_per_minute` across all replicas. The allowance comes back steadily, and
    not at the turn of a minute. The `X-RateLimit-` headers report it.

    Shipped software and the portal are limited by license, since many customers can share one address:

    - A license may make `PUBLIC_RATE` calls a minute, and 6 more for each seat, up to 5,000 seats. Without a seat limit,
      the seats in use count, and at least 100. Each replica allows the first twentieth on its own, so the limit
      and its headers can be that much more generous for each replica.
    - It may take 1,000 new seats a day, and 100 more for each seat. Without a seat limit it may take 3,000, and past
      100,000 seats an activation succeeds without storing one.
    - An address (for IPv6, a /64) may send one wrong key `PUBLIC_RATE` times a minute, which leaves its other keys alone.
      Once it has tried `PUBLIC_RATE` different wrong keys in a minute, it gets 429 for every key.
    - An address may make `PUBLIC_RATE` requests a minute that have no key, such as for trials and public keys.

    A request with a `licenses:read` token of the consumer that it names counts against that consumer instead. Any other
    `Authorization` is ignored on those routes.

    An address may also send `PUBLIC_RATE` invalid tokens a minute. Past that, it gets 429 for up to a minute for any
    token that neither the replica nor Redis knows.

    ### Slow clients and large transfers

    A request has 10 seconds to arrive, and a late body gets 400. Each replica also has these bounds, and answers 429
    beyond them:

    - It reads 512 bodies of over 4 KiB at once with a token, and 512 without. At most 128 come from one consumer or
      address.
    - It sends 256 large pages of licenses at once, and 64 for one consumer.
    - It sends 16 exports at once, and 2 for one consumer.
    - It works on 3 imports at once, and 1 for one consumer. Others wait up to 30 seconds, and then have 25 seconds to
      arrive.

    Large pages and exports are sent in parts, and the client must take each part within 15 seconds. A page's parts are
    about 256 KiB, and a later part may show a later change. A failure halfway breaks the connection, so that half a
    page cannot pass for a whole one.
servers:
  - url: /
    description: The server that this file came from.
security:
  - bearer: []
tags:
  - name: Licenses
    description: The caller's own licenses, whichever provider holds them.
  - name: Plans
    description: The ways in which a vendor sells. At Keygen they are its policies, and can only be read. Statamic has none.
  - name: Moving
    description: Licenses in and out in bulk. `keyward import` and `keyward export` call these.
  - name: Payments
    description: What a payment service reports, and the licenses that follow from it. Built-in provider only.
  - name: Stripe
    description: Turns the events of a vendor's Stripe account into payments. Built-in provider only.
  - name: Activations
    description: The seats of a license, as its vendor manages them. At Keygen they are its machines, and can only be listed. Statamic has none.
  - name: Validation
    description: What shipped software calls. These need no token, and allow calls from browsers. They are limited by license, or by consumer if they come with its `licenses:read` token.
  - name: Operations
    description: The journal of writes to an outside provider, where a queued or uncertain write shows its outcome.
  - name: Events
    description: The audit trail, which says who changed what, and when. No event holds a license key or a token.
  - name: Consumers
    description: The applications that call Keyward, each with its own provider, abilities and rate limit.
  - name: Tokens
    description: A consumer's credentials. A revocation holds on every replica from the next request.
  - name: Webhooks
    description: >-
      Endpoints that are sent events, signed by the Standard Webhooks specification, at least once and in no fixed
      order. Anything but a 2xx within 15 seconds is tried again, for about three days.
  - name: Admin
    description: What the service has been asked, how it answered, which writes are unresolved, and which breakers are open.
  - name: Service
    description: Probes and documentation. These need no token.

paths:
  /api/licenses:
    get:
      tags: [Licenses]
      operationId: listLicenses
      summary: List licenses
      description: |
        Newest first. Filters combine. An outside provider's list is cached. Pages above 1,400 bytes are sent with gzip
        to clients that ask. Needs `licenses:read`.
      parameters:
        - name: domain
          in: query
          description: Only licenses with this among their domains. It matches exactly, once normalised.
          schema: {type: string}
        - name: production_domain
          in: query
          description: Only licenses with this as their first domain, once normalised. At Statamic a leading `www.` is ignored. Not at Keygen.
          schema: {type: string}
        - name: status
          in: query
          description: Only licenses that are `active`, `suspended` or `expired`. Not at Statamic.
          schema: {type: string}
        - name: reference
          in: query
          description: Only licenses with exactly this reference.
          schema: {type: string}
        - name: has_reference
          in: query
          description: Only licenses without a reference if `false`, and only those with one if `true`.
          schema: {type: boolean}
        - name: plan
          in: query
          description: Only licenses on the plan with this id or code. Not at Statamic.
          schema: {type: string}
        - name: email
          in: query
          description: Only licenses with this e-mail address, in any case.
          schema: {type: string}
        - name: expires_before
          in: query
          description: Only licenses that expire before this time, the soonest first. Not at Statamic.
          schema: {type: string, format: date-time}
        - name: expires_after
          in: query
          description: Only licenses that expire after this time, the soonest first. Not at Statamic.
          schema: {type: string, format: date-time}
        - name: q
          in: query
          description: |
            Only licenses whose name contains this text, in any case. At an outside provider, the reference or address
            may contain it instead. At the built-in provider, a key that was rotated also finds the license that had it.
            This filter has no index, and scans the consumer's licenses.
          schema: {type: string}
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/PerPage'
        - $ref: '#/components/parameters/CacheControl'
        - name: If-None-Match
          in: header
          description: The `ETag` of an earlier answer, to get a 304 if it still holds.
          schema: {type: string}
      responses:
        '200':
          description: A page of licenses.
          headers: &listHeaders
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            X-RateLimit-Limit: {$ref: '#/components/headers/RateLimitLimit'}
            X-RateLimit-Remaining: {$ref: '#/components/headers/RateLimitRemaining'}
            X-RateLimit-Reset: {$ref: '#/components/headers/RateLimitReset'}
            Cache-Status: {$ref: '#/components/headers/CacheStatus'}
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/json:
              schema:
                type: object
                required: [data, meta]
                properties:
                  data: {type: array, items: {$ref: '#/components/schemas/License'}}
                  meta:
                    allOf:
                      - $ref: '#/components/schemas/CursorMeta'
                      - $ref: '#/components/schemas/Freshness'
                      - type: object
                        properties:
                          total: {type: integer, description: Matching licenses on all pages. From outside providers only.}
              example:
                data:
                  - &license
                    id: lic_4k9d2m7q1x8c5v3b
                    key: w7c3n9t5b2h6k8ze
                    name: Corner Shop
                    domains: [shop.example.com, staging.example.net]
                    created_at: '2026-03-02T09:32:52Z'
                meta: {next_cursor: null, per_page: 100, total: 1, stale: false, fetched_at: '2026-03-02T10:00:00Z'}
        '304':
          description: The page still has the `ETag` that was sent.
          headers: *listHeaders
        '400': {$ref: '#/components/responses/MalformedRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '502': {$ref: '#/components/responses/ProviderFailed'}
        '503': {$ref: '#/components/responses/Unavailable'}
        '504': {$ref: '#/components/responses/ProviderUnavailable'}
        default: {$ref: '#/components/responses/Problem'}
    post:
      tags: [Licenses]
      operationId: createLicense
      summary: Create a license
      description: |
        Send `name`. Statamic also needs one of `domain` and `domains`, and Keygen needs `plan`. An outside provider may bill for each license,
        so send an `Idempotency-Key`, and repeat the same request until its answer is final. Needs `licenses:write`.
      parameters:
        - $ref: '#/components/parameters/IdempotencyKey'
        - $ref: '#/components/parameters/Prefer'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
                - $ref: '#/components/schemas/LicenseFields'
                - $ref: '#/components/schemas/ImportFields'
                - required: [name]
            examples:
              builtIn:
                summary: At the built-in provider. Leave out the key to have one made.
                value:
                  name: Corner Shop
                  domains: [shop.example.com, staging.example.net]
                  email: ada@example.com
                  key: K7QXM-2HD4P-WZ6TB-N3RFA-YC5JE
                  expires_at: '2040-01-31T00:00:00Z'
                  max_activations: 3
                  entitlements: {pro: true}
                  meters: {api_calls: {limit: 1000}}
              outside:
                summary: At any provider.
                value: {name: Corner Shop, domains: [shop.example.com, staging.example.net]}
      responses:
        '201':
          description: The new license.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            X-RateLimit-Limit: {$ref: '#/components/headers/RateLimitLimit'}
            X-RateLimit-Remaining: {$ref: '#/components/headers/RateLimitRemaining'}
            X-RateLimit-Reset: {$ref: '#/components/headers/RateLimitReset'}
            Location: {$ref: '#/components/headers/Location'}
            Idempotent-Replayed: {$ref: '#/components/headers/IdempotentReplayed'}
          content: &licenseContent
            application/json:
              schema:
                type: object
                required: [data]
                properties:
                  data: {$ref: '#/components/schemas/License'}
              example: {data: *license}
        '202': &queued
          description: The write is queued, and is tried for 24 hours. `Location` is its operation.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            X-RateLimit-Limit: {$ref: '#/components/headers/RateLimitLimit'}
            X-RateLimit-Remaining: {$ref: '#/components/headers/RateLimitRemaining'}
            X-RateLimit-Reset: {$ref: '#/components/headers/RateLimitReset'}
            Location: {$ref: '#/components/headers/Location'}
            Idempotent-Replayed: {$ref: '#/components/headers/IdempotentReplayed'}
            Preference-Applied: {$ref: '#/components/headers/PreferenceApplied'}
          content:
            application/json:
              schema:
                type: object
                required: [data]
                properties:
                  data: {$ref: '#/components/schemas/Operation'}
              example:
                data: &operation
                  id: op_5m8q2t6w9z3c7f1h
                  kind: create
                  status: pending
                  domain: shop.example.com
                  idempotency_key: order-1042
                  license_id: null
                  license: null
                  error: null
                  created_at: '2026-03-02T09:32:51Z'
                  finished_at: null
        '400': {$ref: '#/components/responses/MalformedRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '409': {$ref: '#/components/responses/LicenseConflict'}
        '413': {$ref: '#/components/responses/RequestTooLarge'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '502': {$ref: '#/components/responses/ProviderFailed'}
        '503': {$ref: '#/components/responses/Unavailable'}
        '504': {$ref: '#/components/responses/ProviderUnavailable'}
        default: {$ref: '#/components/responses/Problem'}

  /api/licenses/{license}:
    parameters:
      - $ref: '#/components/parameters/License'
    get:
      tags: [Licenses]
      operationId: getLicense
      summary: Get a license
      description: Only an answer from an outside provider or the standby has `meta`. Needs `licenses:read`.
      parameters:
        - $ref: '#/components/parameters/CacheControl'
      responses:
        '200':
          description: The license.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            X-RateLimit-Limit: {$ref: '#/components/headers/RateLimitLimit'}
            X-RateLimit-Remaining: {$ref: '#/components/headers/RateLimitRemaining'}
            X-RateLimit-Reset: {$ref: '#/components/headers/RateLimitReset'}
            Cache-Status: {$ref: '#/components/headers/CacheStatus'}
            ETag: {$ref: '#/components/headers/Version'}
          content:
            application/json:
              schema:
                type: object
                required: [data]
                properties:
                  data: {$ref: '#/components/schemas/License'}
                  meta:
                    allOf:
                      - $ref: '#/components/schemas/Freshness'
                      - required: [stale]
              example:
                data: *license
                meta: {stale: false, fetched_at: '2026-03-02T10:00:00Z'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '502': {$ref: '#/components/responses/ProviderFailed'}
        '503': {$ref: '#/components/responses/Unavailable'}
        '504': {$ref: '#/components/responses/ProviderUnavailable'}
        default: {$ref: '#/components/responses/Problem'}
    patch:
      tags: [Licenses]
      operationId: updateLicense
      summary: Change a license
      description: |
        A field that is sent is replaced whole, and the others are kept. Null clears a field, except that a null
        `domains` counts as not sent: send `[]` to clear them. Needs `licenses:write`.

        Another `plan` keeps the time that was paid for. A date or a grace in the request wins over these rules:

        - `expires_at` and `updates_until` stay, or are cleared if the plan has no period for them. A missing
          `updates_until` becomes the expiry. If the plan needs a date that the license lacks, the change is a 422.
        - It is also a 422 to move a paid license to a trial, or a term that still waits to a plan that counts from the
          day of issue, unless `restart_dates` is set.
        - From a trial to a paid plan, or with `restart_dates`, the dates and grace are set anew from now.
        - A grace or a `max_activations` that equalled the old plan's follows the new plan. Past the expiry, grace stays.

        `plan: null` keeps the dates and the seat limit. A null date is a 422 while that date waits for the first
        activation. A change that lowers the seat limit frees the newest seats, each with a `license.deactivated`.

        At an outside provider, a change of tags alone works while the provider is down. A rename or a delete needs no
        list if it names the site by its key, or by an id that Keyward has seen. Only one change of a license's domains
        runs at a time.
      parameters:
        - $ref: '#/components/parameters/IdempotencyKey'
        - $ref: '#/components/parameters/IfMatch'
        - $ref: '#/components/parameters/Prefer'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
                - $ref: '#/components/schemas/LicenseFields'
                - type: object
                  properties:
                    restart_dates: {type: boolean, description: 'With another `plan`, counts the dates from now. On the same plan it changes nothing, so it is safe to repeat.'}
            example: {domains: [shop.example.com, staging.example.net]}
      responses:
        '200':
          description: The license as it now is.
          headers: &writeHeaders
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            X-RateLimit-Limit: {$ref: '#/components/headers/RateLimitLimit'}
            X-RateLimit-Remaining: {$ref: '#/components/headers/RateLimitRemaining'}
            X-RateLimit-Reset: {$ref: '#/components/headers/RateLimitReset'}
            Idempotent-Replayed: {$ref: '#/components/headers/IdempotentReplayed'}
            ETag: {$ref: '#/components/headers/Version'}
          content: *licenseContent
        '202': *queued
        '400': {$ref: '#/components/responses/MalformedRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/LicenseConflict'}
        '412': {$ref: '#/components/responses/PreconditionFailed'}
        '413': {$ref: '#/components/responses/RequestTooLarge'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '502': {$ref: '#/components/responses/ProviderFailed'}
        '503': {$ref: '#/components/responses/Unavailable'}
        '504': {$ref: '#/components/responses/ProviderUnavailable'}
        default: {$ref: '#/components/responses/Problem'}
    delete:
      tags: [Licenses]
      operationId: deleteLicense
      summary: Delete a license
      description: |
        Its seats go with it. Safe to repeat. Needs `licenses:delete`.
      parameters:
        - $ref: '#/components/parameters/IdempotencyKey'
        - $ref: '#/components/parameters/IfMatch'
        - $ref: '#/components/parameters/Prefer'
      responses:
        '202': *queued
        '204':
          description: The license is gone, or already was.
          headers: *writeHeaders
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '409': {$ref: '#/components/responses/OperationConflict'}
        '412': {$ref: '#/components/responses/PreconditionFailed'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '502': {$ref: '#/components/responses/ProviderFailed'}
        '503': {$ref: '#/components/responses/Unavailable'}
        '504': {$ref: '#/components/responses/ProviderUnavailable'}
        default: {$ref: '#/components/responses/Problem'}

  /api/me:
    get:
      tags: [Consumers]
      operationId: getMe
      summary: Identify the caller
      description: The caller's consumer, with this token's `abilities`. Any token may ask.
      responses:
        '200':
          description: The caller.
          headers: &headers
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            X-RateLimit-Limit: {$ref: '#/components/headers/RateLimitLimit'}
            X-RateLimit-Remaining: {$ref: '#/components/headers/RateLimitRemaining'}
            X-RateLimit-Reset: {$ref: '#/components/headers/RateLimitReset'}
          content:
            application/json:
              schema:
                type: object
                required: [data]
                properties:
                  data:
                    allOf:
                      - $ref: '#/components/schemas/Consumer'
                      - type: object
                        required: [token_id]
                        properties:
                          token_id: {type: string, pattern: '^tok_', description: The token that made this request.}
                  meta: {$ref: '#/components/schemas/Freshness'}
              example:
                data:
                  id: con_7h2n5r8t4w6y9a1e
                  name: storefront
                  provider: {name: local}
                  abilities: ['licenses:read', 'licenses:write', 'licenses:delete']
                  rate_limit_per_minute: 600
                  active: true
                  created_at: '2026-03-01T08:00:00Z'
                  updated_at: '2026-03-01T08:00:00Z'
                  token_id: tok_3f6j9p2s5u8z1c4g
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}

  /api/licenses/{license}/suspend:
    parameters:
      - $ref: '#/components/parameters/License'
    post:
      tags: [Licenses]
      operationId: suspendLicense
      summary: Suspend a license
      description: It fails validation until it is reinstated. Safe to repeat. Not at Statamic. Needs `licenses:write`.
      parameters:
        - $ref: '#/components/parameters/IdempotencyKey'
        - $ref: '#/components/parameters/IfMatch'
        - $ref: '#/components/parameters/Prefer'
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                reason: {type: string, description: Up to 255 characters for the audit trail.}
            example: {reason: Chargeback}
      responses:
        '200':
          description: The license as it now is.
          headers: *writeHeaders
          content:
            application/json:
              schema:
                type: object
                required: [data]
                properties:
                  data: {$ref: '#/components/schemas/License'}
              example:
                data:
                  id: lic_4k9d2m7q1x8c5v3b
                  key: K7QXM-2HD4P-WZ6TB-N3RFA-YC5JE
                  name: Corner Shop
                  domains: [shop.example.com, staging.example.net]
                  created_at: '2026-03-02T09:32:52Z'
                  status: suspended
                  expires_at: '2027-03-02T00:00:00Z'
                  max_activations: 3
                  entitlements: {pro: true, projects: 5}
                  reference: order-1042
                  metadata: {plan: yearly}
        '202': *queued
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/OperationConflict'}
        '412': {$ref: '#/components/responses/PreconditionFailed'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '502': {$ref: '#/components/responses/ProviderFailed'}
        '503': {$ref: '#/components/responses/Unavailable'}
        '504': {$ref: '#/components/responses/ProviderUnavailable'}
        default: {$ref: '#/components/responses/Problem'}

  /api/licenses/{license}/reinstate:
    parameters:
      - $ref: '#/components/parameters/License'
    post:
      tags: [Licenses]
      operationId: reinstateLicense
      summary: Reinstate a license
      description: Ends a suspension, and leaves the expiry as it is. Safe to repeat. Not at Statamic. Needs `licenses:write`.
      parameters:
        - $ref: '#/components/parameters/IdempotencyKey'
        - $ref: '#/components/parameters/IfMatch'
        - $ref: '#/components/parameters/Prefer'
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                reason: {type: string, description: Up to 255 characters for the audit trail.}
            example: {reason: Paid again}
      responses:
        '200':
          description: The license as it now is.
          headers: *writeHeaders
          content: &builtInContent
            application/json:
              schema:
                type: object
                required: [data]
                properties:
                  data: {$ref: '#/components/schemas/License'}
              example:
                data:
                  id: lic_4k9d2m7q1x8c5v3b
                  key: K7QXM-2HD4P-WZ6TB-N3RFA-YC5JE
                  name: Corner Shop
                  domains: [shop.example.com, staging.example.net]
                  created_at: '2026-03-02T09:32:52Z'
                  status: active
                  expires_at: '2027-03-02T00:00:00Z'
                  max_activations: 3
                  entitlements: {pro: true, projects: 5}
                  reference: order-1042
                  metadata: {plan: yearly}
        '202': *queued
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/OperationConflict'}
        '412': {$ref: '#/components/responses/PreconditionFailed'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '502': {$ref: '#/components/responses/ProviderFailed'}
        '503': {$ref: '#/components/responses/Unavailable'}
        '504': {$ref: '#/components/responses/ProviderUnavailable'}
        default: {$ref: '#/components/responses/Problem'}

  /api/licenses/{license}/rotate:
    parameters:
      - $ref: '#/components/parameters/License'
    post:
      tags: [Licenses]
      operationId: rotateLicense
      summary: Replace a license's key
      description: |
        The old key stops working. The id and the activations stay, so free any seat that a leaked key took. Built-in
        provider only. Needs `licenses:write`.
      parameters:
        - $ref: '#/components/parameters/IdempotencyKey'
        - $ref: '#/components/parameters/IfMatch'
      responses:
        '200':
          description: The license as it now is.
          headers: *writeHeaders
          content: *builtInContent
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/OperationConflict'}
        '412': {$ref: '#/components/responses/PreconditionFailed'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}

  /api/licenses/{license}/send-key:
    parameters:
      - $ref: '#/components/parameters/License'
    post:
      tags: [Licenses]
      operationId: sendLicenseKey
      summary: Mail a license's key to its email
      description: |
        Queues the mail, and records `license.mail_queued`. A license gets at most 10 an hour, and one without an `email`
        is 422. The dashboard shows what became of the mail. Needs `licenses:write`.
      parameters:
        - $ref: '#/components/parameters/IdempotencyKey'
        - $ref: '#/components/parameters/IfMatch'
      responses:
        '202':
          description: The mail is queued.
          headers: *writeHeaders
          content: &mailQueuedContent
            application/json:
              schema:
                type: object
                required: [data]
                properties:
                  data: {type: object, description: It is empty.}
              example: {data: {}}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/MailOff'}
        '412': {$ref: '#/components/responses/PreconditionFailed'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}

  /api/licenses/{license}/renew:
    parameters:
      - $ref: '#/components/parameters/License'
    post:
      tags: [Licenses]
      operationId: renewLicense
      summary: Renew a license
      description: |
        Extends `expires_at` and `updates_until`, whichever the license has. `until` never shortens, so it is safe to
        repeat without a key. `by`, or `{}` for the plan's period, counts from the old date unless that has passed and
        is out of grace, and then from now. Not at Statamic. Needs `licenses:write`.

        Months end on the license's *billing day*, which is the day of the month of its expiry. A month that is too short
        ends on its last day, and the billing day stays. Each request without `until` adds its period, so send the
        payment's id as the `Idempotency-Key`.
      parameters:
        - $ref: '#/components/parameters/IdempotencyKey'
        - $ref: '#/components/parameters/IfMatch'
        - $ref: '#/components/parameters/Prefer'
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                until: {type: string, format: date-time}
                by: {$ref: '#/components/schemas/Period'}
            example: {by: P1Y}
      responses:
        '200':
          description: The license as it now is.
          headers: *writeHeaders
          content: *builtInContent
        '202': *queued
        '400': {$ref: '#/components/responses/MalformedRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/OperationConflict'}
        '412': {$ref: '#/components/responses/PreconditionFailed'}
        '413': {$ref: '#/components/responses/RequestTooLarge'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '502': {$ref: '#/components/responses/ProviderFailed'}
        '503': {$ref: '#/components/responses/Unavailable'}
        '504': {$ref: '#/components/responses/ProviderUnavailable'}
        default: {$ref: '#/components/responses/Problem'}

  /api/licenses/{license}/usage:
    parameters:
      - $ref: '#/components/parameters/License'
    post:
      tags: [Licenses]
      operationId: useMeter
      summary: Count usage on a meter
      description: |
        Takes all of the amount or none. Built-in provider only. Needs `licenses:write`.

        Counts are exact across replicas. Reaching the limit records `license.meter_exhausted`.
      parameters:
        - $ref: '#/components/parameters/IdempotencyKey'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [meter, amount]
              properties:
                meter: {type: string}
                amount: {type: integer, description: 'A negative amount refunds, down to 0. An amount of 0 only reads.'}
            example: {meter: api_calls, amount: 1}
      responses:
        '200':
          description: The meter as it now stands.
          headers: *writeHeaders
          content:
            application/json:
              schema:
                type: object
                required: [data]
                properties:
                  data: {$ref: '#/components/schemas/Reading'}
              example:
                data: {used: 1, limit: 1000, resets_at: '2026-04-01T00:00:00Z'}
        '400': {$ref: '#/components/responses/MalformedRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/SellingConflict'}
        '412': {$ref: '#/components/responses/PreconditionFailed'}
        '413': {$ref: '#/components/responses/RequestTooLarge'}
        '422': {$ref: '#/components/responses/LicenseInvalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}

  /api/licenses/{license}/top-up:
    parameters:
      - $ref: '#/components/parameters/License'
    post:
      tags: [Licenses]
      operationId: topUpMeter
      summary: Top up a meter for one period
      description: |
        Adds the amount to the meter's limit until the meter next resets, and records `license.updated`. For a lasting
        change, set the license's own `meters`. Built-in provider only. Needs `licenses:write`.
      parameters:
        - $ref: '#/components/parameters/IdempotencyKey'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [meter, amount]
              properties:
                meter: {type: string}
                amount: {type: integer, description: 'Not 0. A negative amount takes back the period''s top-ups.'}
            example: {meter: api_calls, amount: 500}
      responses:
        '200':
          description: The meter as it now stands.
          headers: *writeHeaders
          content:
            application/json:
              schema:
                type: object
                required: [data]
                properties:
                  data: {$ref: '#/components/schemas/Reading'}
              example:
                data: {used: 1, limit: 1500, resets_at: '2026-04-01T00:00:00Z'}
        '400': {$ref: '#/components/responses/MalformedRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/OperationConflict'}
        '412': {$ref: '#/components/responses/PreconditionFailed'}
        '413': {$ref: '#/components/responses/RequestTooLarge'}
        '422': {$ref: '#/components/responses/LicenseInvalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}

  /api/licenses/{license}/outstanding-certificates:
    parameters:
      - $ref: '#/components/parameters/License'
    get:
      tags: [Licenses]
      operationId: getOutstandingCertificates
      summary: Count the certificates that may outlive their seats
      description: |
        Each installation that frees its own seat counts once, for as long as its certificate could last. A seat that
        you free does not count. Built-in provider only. Needs `licenses:read`.

        An installation that activates while `count` is at `limit` gets certificates of at most a day. That lasts until
        you clear the count, or until the installation activates again below the limit.
      responses:
        '200':
          description: The count.
          headers: *writeHeaders
          content:
            application/json:
              schema:
                type: object
                required: [data]
                properties:
                  data:
                    type: object
                    required: [count, limit]
                    properties:
                      count: {type: integer}
                      limit: {type: integer, nullable: true, description: 'Three for each seat, or null if seats are not limited.'}
              example:
                data: {count: 1, limit: 3}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}
    delete:
      tags: [Licenses]
      operationId: clearOutstandingCertificates
      summary: Clear the count of outstanding certificates
      description: Every seat gets certificates of full length again. Records `license.updated`. Built-in provider only. Needs `licenses:write`.
      parameters:
        - $ref: '#/components/parameters/IdempotencyKey'
        - $ref: '#/components/parameters/IfMatch'
      responses:
        '204':
          description: The count is 0.
          headers: *writeHeaders
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/OperationConflict'}
        '412': {$ref: '#/components/responses/PreconditionFailed'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}

  /api/plans:
    get:
      tags: [Plans]
      operationId: listPlans
      summary: List plans
      description: Newest first, and at most 100 in a page. Needs `licenses:read`.
      parameters:
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/PerPage'
      responses:
        '200':
          description: A page of plans.
          headers: *headers
          content:
            application/json:
              schema:
                type: object
                required: [data, meta]
                properties:
                  data: {type: array, items: {$ref: '#/components/schemas/Plan'}}
                  meta: {allOf: [{$ref: '#/components/schemas/CursorMeta'}, {$ref: '#/components/schemas/Freshness'}]}
              example:
                data:
                  - &plan
                    id: pln_6c1f4j7m2p5s8v3y
                    code: pro
                    name: Pro
                    product: editor
                    duration: P1Y
                    starts: issue
                    grace: P14D
                    updates: null
                    entitlements: {pro: true}
                    max_activations: 3
                    seat_lease: null
                    seat_by: fingerprint
                    free_hosts: []
                    meters: {api_calls: {limit: 1000, resets: month}}
                    trial: false
                    certificate_life: P30D
                    self_service: false
                    stripe_prices: []
                    created_at: '2026-03-01T08:30:00Z'
                meta: {next_cursor: null, per_page: 100}
        '400': {$ref: '#/components/responses/MalformedRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}
    post:
      tags: [Plans]
      operationId: createPlan
      summary: Create a plan
      description: Needs `licenses:write`.
      parameters:
        - $ref: '#/components/parameters/IdempotencyKey'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
                - $ref: '#/components/schemas/PlanFields'
                - required: [code, name]
            examples:
              trial:
                value: {code: trial, name: Trial, product: editor, duration: P14D, trial: true}
              subscription:
                value: &proPlan
                  code: pro
                  name: Pro
                  product: editor
                  duration: P1Y
                  grace: P14D
                  entitlements: {pro: true}
                  max_activations: 3
                  meters: {api_calls: {limit: 1000, resets: month}}
      responses:
        '201':
          description: The new plan.
          headers: *writeHeaders
          content: &planContent
            application/json:
              schema:
                type: object
                required: [data]
                properties:
                  data: {$ref: '#/components/schemas/Plan'}
                  meta: {$ref: '#/components/schemas/Freshness'}
              example: {data: *plan}
        '400': {$ref: '#/components/responses/MalformedRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '409': {$ref: '#/components/responses/SellingConflict'}
        '413': {$ref: '#/components/responses/RequestTooLarge'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}

  /api/plans/{plan}:
    parameters:
      - name: plan
        in: path
        required: true
        description: The plan's id, or its code in any case.
        schema: {type: string}
        example: trial
    get:
      tags: [Plans]
      operationId: getPlan
      summary: Get a plan
      description: Needs `licenses:read`.
      responses:
        '200':
          description: The plan.
          headers: *writeHeaders
          content: *planContent
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}
    patch:
      tags: [Plans]
      operationId: updatePlan
      summary: Change a plan
      description: |
        A field that is sent is replaced whole, and a null gives it its default. Licenses on the plan keep their
        dates and grace, and follow the rest from their next validation. Seats past a lowered `max_activations` stop
        validating at once, and are freed when one of the license's other seats next activates. Needs `licenses:write`.
      parameters:
        - $ref: '#/components/parameters/IdempotencyKey'
        - $ref: '#/components/parameters/IfMatch'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/PlanFields'}
            example: {max_activations: 3}
      responses:
        '200':
          description: The plan as it now is.
          headers: *writeHeaders
          content: *planContent
        '400': {$ref: '#/components/responses/MalformedRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/SellingConflict'}
        '412': {$ref: '#/components/responses/PreconditionFailed'}
        '413': {$ref: '#/components/responses/RequestTooLarge'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}
    delete:
      tags: [Plans]
      operationId: deletePlan
      summary: Delete a plan
      description: Only a plan without licenses can be deleted. Safe to repeat. Needs `licenses:delete`.
      parameters:
        - $ref: '#/components/parameters/IdempotencyKey'
        - $ref: '#/components/parameters/IfMatch'
      responses:
        '204':
          description: The plan is gone, or already was.
          headers: *writeHeaders
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '409': {$ref: '#/components/responses/SellingConflict'}
        '412': {$ref: '#/components/responses/PreconditionFailed'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}

  /api/payments:
    post:
      tags: [Payments]
      operationId: createPayment
      summary: Report a payment
      description: |
        The first payment of a `reference` issues its license, and later ones extend it. A license that already has the
        reference is extended. If several have it, the payment is 422. Needs `licenses:write`.

        Payments and refunds may come in any order, and any number of times. A known `id` with another `reference`,
        `plan`, `paid_until` or `quantity` is 422. A license takes up to 4,000 payments.

        The example needs the plan `pro`, which the import's example makes, as does the plan example `subscription`.
      parameters:
        - $ref: '#/components/parameters/IdempotencyKey'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [id, reference, plan, email]
              properties:
                id: {type: string, maxLength: 255, description: The payment's id at the payment service.}
                reference: {type: string, maxLength: 255, description: The subscription or the order.}
                plan: {type: string, description: A plan's id or code.}
                email: {type: string, description: The customer's address.}
                name: {type: string, nullable: true, description: The customer's name. The default is the address.}
                paid_until:
                  type: string
                  format: date-time
                  nullable: true
                  description: |
                    The end of the paid time. On a plan that has `updates` and no `duration`, it is the end of the updates.
                    Without it, the payment adds one term of the plan.
                quantity: {type: integer, nullable: true, minimum: 1, maximum: 1000000, description: Multiplies the plan's seats.}
                paid_at:
                  type: string
                  format: date-time
                  nullable: true
                  description: |
                    Of two payments that end together, the later decides the plan and the quantity. Without `paid_at`, the
                    greater `id` does. A payment without `paid_until` counts from this time, or else from its arrival.
                trial: {type: boolean, description: 'Nothing was paid, so the license expires at `paid_until` on any plan. The next real payment ends the trial.'}
                replaces_earlier: {type: boolean, description: 'The unused time of the payments before `paid_at` was credited. They do not count while this payment stands.'}
                from_credit: {type: boolean, description: 'Only the unused time of earlier payments paid for it, so it counts only while one of them does. Needs `paid_at`.'}
                renews: {type: boolean, nullable: true, description: 'A subscription will pay again, so the customer gets no reminder. The default is true with `paid_until`. A repeat can turn it off, and never on.'}
            example: {id: pay-1001, reference: sub-7, plan: pro, email: ann@example.com, paid_until: '2040-03-02T00:00:00Z'}
      responses:
        '201':
          description: The payment, and its license.
          headers: *writeHeaders
          content: &paymentContent
            application/json:
              schema:
                type: object
                required: [data]
                properties:
                  data:
                    allOf:
                      - $ref: '#/components/schemas/Payment'
                      - type: object
                        required: [license]
                        properties:
                          license:
                            description: The license as it now is. It is null before the payment arrives, and once the license is deleted.
                            oneOf:
                              - $ref: '#/components/schemas/License'
                              - {type: object, nullable: true, enum: [null]}
              example:
                data: {id: pay-1001, state: refunded, received_at: null, reference: null, renews: false, plan: null, email: null,
                  name: null, paid_until: null, paid_at: null, quantity: null, license: null}
        '200':
          description: A repeat.
          headers: *writeHeaders
          content: *paymentContent
        '400': {$ref: '#/components/responses/MalformedRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '409': {$ref: '#/components/responses/OperationConflict'}
        '413': {$ref: '#/components/responses/RequestTooLarge'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}

  /api/payments/{payment}/refund:
    parameters:
      - {name: payment, in: path, required: true, description: The payment's id., schema: {type: string}, example: pay-1001}
    post:
      tags: [Payments]
      operationId: refundPayment
      summary: Report a refund
      description: |
        Takes back what the payment gave. With every payment refunded, the license is suspended. The payment need not have
        arrived yet. Report a chargeback in the same way, and do not report a partial refund. Needs `licenses:write`.
      parameters:
        - $ref: '#/components/parameters/IdempotencyKey'
      responses:
        '200':
          description: The payment, and its license.
          headers: *writeHeaders
          content: *paymentContent
        '400': {$ref: '#/components/responses/MalformedRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '409': {$ref: '#/components/responses/OperationConflict'}
        '413': {$ref: '#/components/responses/RequestTooLarge'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}

  /api/licenses/{license}/payments:
    parameters:
      - $ref: '#/components/parameters/License'
    get:
      tags: [Payments]
      operationId: listPayments
      summary: List a license's payments
      description: Newest first. Needs `licenses:read`.
      parameters:
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/PerPage'
      responses:
        '200':
          description: A page of payments.
          headers: *headers
          content:
            application/json:
              schema:
                type: object
                required: [data, meta]
                properties:
                  data: {type: array, items: {$ref: '#/components/schemas/Payment'}}
                  meta: {allOf: [{$ref: '#/components/schemas/CursorMeta'}, {$ref: '#/components/schemas/Freshness'}]}
              example:
                data:
                  - {id: pay-1001, state: paid, received_at: '2039-03-02T11:15:00Z', reference: sub-7, renews: true, plan: pro,
                    email: ann@example.com, name: null, paid_until: '2040-03-02T00:00:00Z', paid_at: null, quantity: 1}
                meta: {next_cursor: null, per_page: 100}
        '400': {$ref: '#/components/responses/MalformedRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}

  /api/stripe:
    get:
      tags: [Stripe]
      operationId: getStripe
      summary: Get the Stripe setup
      description: It is 404 while there is no signing secret. The secret is never shown. Needs `licenses:read`.
      responses:
        '200':
          description: The setup.
          headers: *headers
          content: &stripeContent
            application/json:
              schema:
                type: object
                required: [data]
                properties:
                  data: {$ref: '#/components/schemas/StripeEndpoint'}
              example:
                data:
                  path: /api/stripe/con_7h2n5r8t4w6y9a1e
                  events: [charge.refunded, invoice.paid]
                  livemode: true
                  updated_at: '2026-03-01T08:30:00Z'
                  last_event_at: null
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}
    put:
      tags: [Stripe]
      operationId: putStripe
      summary: Set the signing secret
      description: Replaces the secret and the mode, and has the kept events tried again. Needs `licenses:write`.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [signing_secret]
              properties:
                signing_secret: {type: string, description: 'That of the endpoint at Stripe, which starts with `whsec_`.'}
                livemode: {type: boolean, default: true, description: 'False for a secret of test mode or a sandbox. An event of the other mode is kept, and not applied.'}
            example: {signing_secret: whsec_example}
      responses:
        '200':
          description: The setup as it now is.
          headers: *headers
          content: *stripeContent
        '400': {$ref: '#/components/responses/MalformedRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '413': {$ref: '#/components/responses/RequestTooLarge'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}
    delete:
      tags: [Stripe]
      operationId: deleteStripe
      summary: Remove the signing secret
      description: Stripe's events are then refused. Kept events stay. Safe to repeat. Needs `licenses:delete`.
      responses:
        '204':
          description: The secret is gone, or already was.
          headers: *headers
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}

  /api/stripe/events:
    get:
      tags: [Stripe]
      operationId: listKeptEvents
      summary: List kept events
      description: The events that could not be used yet, newest first. Each is applied by itself once its cause is mended. Needs `licenses:read`.
      parameters:
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/PerPage'
      responses:
        '200':
          description: A page of kept events.
          headers: *headers
          content:
            application/json:
              schema:
                type: object
                required: [data, meta]
                properties:
                  data: {type: array, items: {$ref: '#/components/schemas/KeptEvent'}}
                  meta: {$ref: '#/components/schemas/CursorMeta'}
              example:
                data:
                  - id: evt_1Qx7Lm
                    type: invoice.paid
                    object_id: in_1Qx7Lk
                    livemode: true
                    reference: sub_1Qx7Lj
                    email: ann@example.com
                    prices: [price_1Mo9aB]
                    reason: no plan has the price price_1Mo9aB; add it to a plan's Stripe prices
                    received_at: '2026-03-02T11:15:00Z'
                meta: {next_cursor: null, per_page: 100}
        '400': {$ref: '#/components/responses/MalformedRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}

  /api/stripe/events/{event_id}:
    parameters:
      - &keptEventId
        name: event_id
        in: path
        required: true
        description: The `id` of a kept event.
        schema: {type: string}
        example: evt_1Qx7Lm
    delete:
      tags: [Stripe]
      operationId: dismissKeptEvent
      summary: Dismiss a kept event
      description: It is dropped, and changes no license. Safe to repeat. Needs `licenses:delete`.
      responses:
        '204':
          description: The event is no longer kept.
          headers: *headers
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}

  /api/stripe/events/{event_id}/apply:
    parameters:
      - *keptEventId
    post:
      tags: [Stripe]
      operationId: applyKeptEvent
      summary: Apply a kept event now
      description: |
        The fields of the body take the place of what an invoice or a Checkout says. If the event still cannot be used,
        it stays kept, and a 422 gives the reason. Needs `licenses:write`.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                plan: {type: string, description: A plan's code or id.}
                email: {type: string}
                paid_until: {type: string, format: date-time, description: The end of the time that was paid for.}
                quantity: {type: integer, minimum: 1, maximum: 1000000, description: It multiplies the plan's seats.}
            example: {plan: pro}
      responses:
        '204':
          description: The event was applied.
          headers: *headers
        '400': {$ref: '#/components/responses/MalformedRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '413': {$ref: '#/components/responses/RequestTooLarge'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}

  /api/stripe/{consumer}:
    post:
      tags: [Stripe]
      operationId: receiveStripeEvent
      summary: Receive an event from Stripe
      description: |
        Stripe calls this. Events may come in any order, and more than once. A signature that is wrong, or more than 5
        minutes old, is 400, and counts against the address's `PUBLIC_RATE`. A consumer may get 6,000 signed events a
        minute, from any addresses, each of up to 2 MiB.
      security: []
      parameters:
        - {name: consumer, in: path, required: true, description: The vendor's consumer id., schema: {type: string}, example: con_7h2n5r8t4w6y9a1e}
        - {name: Stripe-Signature, in: header, required: true, description: The time and the signatures., schema: {type: string}, example: 't=1772450100,v1=5257a869'}
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, additionalProperties: true, description: A snapshot event.}
            example: {id: evt_1Qx7Lm, type: charge.refunded, livemode: true, data: {object: {id: ch_3Qx7Ln, payment_intent: pi_3Qx7Ln, refunded: true}}}
      responses:
        '200':
          description: Stripe need not send the event again.
          headers: *headers
          content:
            application/json:
              schema:
                type: object
                required: [data]
                properties:
                  data:
                    type: object
                    required: [outcome]
                    properties:
                      outcome: {type: string, description: '`applied` (now or before), `ignored` or `kept`.'}
                      reason: {type: string, description: Why it was kept.}
              example: {data: {outcome: applied}}
        '409':
          description: '`quota_exceeded`: the event cannot be used yet, and 10,000 are already kept. Stripe will send it again.'
          headers: *headers
          content:
            application/problem+json:
              schema: {$ref: '#/components/schemas/Problem'}
              example:
                type: 'about:blank'
                title: Conflict
                status: 409
                code: quota_exceeded
                detail: Keyward already keeps 10000 events that it cannot use; mend or dismiss those on its Stripe page
                request_id: 0195a3c2-7b1e-7c4d-9f20-3a5b6c7d8e9f
        '400': {$ref: '#/components/responses/MalformedRequest'}
        '404': {$ref: '#/components/responses/NotFound'}
        '413': {$ref: '#/components/responses/RequestTooLarge'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}

  /api/licenses/{license}/activations:
    parameters:
      - $ref: '#/components/parameters/License'
    get:
      tags: [Activations]
      operationId: listActivations
      summary: List activations
      description: The seats in use, newest first. Needs `licenses:read`.
      parameters:
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/PerPage'
      responses:
        '200':
          description: A page of activations.
          headers: *headers
          content:
            application/json:
              schema:
                type: object
                required: [data, meta]
                properties:
                  data: {type: array, items: {$ref: '#/components/schemas/Activation'}}
                  meta: {allOf: [{$ref: '#/components/schemas/CursorMeta'}, {$ref: '#/components/schemas/Freshness'}]}
              example:
                data:
                  - &activation
                    id: act_8c2f5j9m3q6t1w4z
                    license_id: lic_4k9d2m7q1x8c5v3b
                    fingerprint: machine-7f3a
                    domain: shop.example.com
                    label: Front desk
                    created_at: '2026-03-02T11:15:00Z'
                meta: {next_cursor: null, per_page: 100}
        '400': {$ref: '#/components/responses/MalformedRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}
    post:
      tags: [Activations]
      operationId: importActivation
      summary: Import an activation
      description: Takes a seat within the limit, whatever the license's status. Needs `licenses:write`.
      parameters:
        - $ref: '#/components/parameters/IdempotencyKey'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
                - $ref: '#/components/schemas/Seat'
                - type: object
                  properties:
                    created_at: {type: string, format: date-time, description: The default is now.}
            example: {fingerprint: machine-7f3a, label: Front desk, created_at: '2026-03-02T11:15:00Z'}
      responses:
        '201':
          description: The fingerprint's seat.
          headers: *writeHeaders
          content: &activationContent
            application/json:
              schema:
                type: object
                required: [data]
                properties:
                  data: {$ref: '#/components/schemas/Activation'}
              example: {data: *activation}
        '400': {$ref: '#/components/responses/MalformedRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/SeatConflict'}
        '413': {$ref: '#/components/responses/RequestTooLarge'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}

  /api/licenses/{license}/activations/{id}:
    parameters:
      - $ref: '#/components/parameters/License'
      - name: id
        in: path
        required: true
        description: The activation's id.
        schema: {type: string}
        example: act_8c2f5j9m3q6t1w4z
    delete:
      tags: [Activations]
      operationId: deleteActivation
      summary: Free a seat
      description: Safe to repeat. Needs `licenses:write`.
      parameters:
        - $ref: '#/components/parameters/IdempotencyKey'
      responses:
        '204':
          description: The seat is free, or already was.
          headers: *writeHeaders
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/OperationConflict'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}

  /api/imports:
    post:
      tags: [Moving]
      operationId: importLicenses
      summary: Import licenses
      description: |
        Adds the plans and licenses that are missing, in one transaction. A row that is at fault, or over 1 MiB, fails
        alone. Seats beyond `max_activations` are kept. A call takes up to 8 MiB and 20,000 seats or entries of history,
        counts as one request, and adds one `license.imported` event. A consumer's imports take turns. Built-in provider
        only. Needs `licenses:write`.

        A row whose key or code is stored is compared in the fields that it gives. Seats, readings, outstanding
        certificates, `trial_of` and a plan's `created_at` are neither compared nor updated. A term that has started
        since is no difference. A license of an export, which has `type` and `id`, also gives `suspended`,
        `max_activations`, `entitlements` and `meters` by leaving them out: it has none.

        No event is recorded for single licenses, seats or plans that are added, or for a dry run. Imported licenses get
        expiry notices as usual.
      parameters:
        - name: dry_run
          in: query
          description: Checks everything, and stores nothing.
          schema: {type: boolean, default: false}
        - name: update
          in: query
          description: |
            Applies the rows that differ, by the rules and with the events of a PATCH, a suspension or a reinstatement.
            It also corrects `created_at`. If a row changes that or the plan and gives no dates, they are counted as for
            a new row, except for a date that was renewed or set since.
          schema: {type: boolean, default: false}
        - name: revive
          in: query
          description: Imports the rows whose keys were rotated or deleted, as new licenses. Otherwise they are skipped.
          schema: {type: boolean, default: false}
        - $ref: '#/components/parameters/IdempotencyKey'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              description: An export's `plan`, `license` and `history` lines are such rows. Their `type`, ids and `caveats` are not kept.
              properties:
                plans:
                  type: array
                  maxItems: 1000
                  items:
                    allOf:
                      - $ref: '#/components/schemas/PlanFields'
                      - type: object
                        required: [code, name]
                        properties:
                          created_at: {type: string, format: date-time}
                licenses:
                  type: array
                  maxItems: 1000
                  items:
                    anyOf:
                      - $ref: '#/components/schemas/ImportedLicense'
                      - $ref: '#/components/schemas/ImportedHistory'
            example:
              plans: [*proPlan]
              licenses:
                - {key: OLD-1234-5678, email: ada@example.com, max_activations: 3, activations: [{fingerprint: old-pc}]}
                - {key: OLD-8765-4321, plan: gold}
      responses:
        '200':
          description: What became of each row, in the order sent.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            X-RateLimit-Limit: {$ref: '#/components/headers/RateLimitLimit'}
            X-RateLimit-Remaining: {$ref: '#/components/headers/RateLimitRemaining'}
            X-RateLimit-Reset: {$ref: '#/components/headers/RateLimitReset'}
            Idempotent-Replayed: {$ref: '#/components/headers/IdempotentReplayed'}
          content:
            application/json:
              schema:
                type: object
                required: [data]
                properties:
                  data: {$ref: '#/components/schemas/ImportReport'}
              example:
                data:
                  dry_run: false
                  created: 1
                  existing: 0
                  differs: 0
                  updated: 0
                  skipped: 0
                  failed: 1
                  plans: []
                  licenses:
                    - {outcome: created, id: lic_4k9d2m7q1x8c5v3b}
                    - outcome: failed
                      error:
                        code: validation_failed
                        detail: 'plan: is not the id or code of one of your plans'
                        errors: {plan: [is not the id or code of one of your plans]}
        '400': {$ref: '#/components/responses/MalformedRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '409': {$ref: '#/components/responses/OperationConflict'}
        '413': {$ref: '#/components/responses/RequestTooLarge'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}

  /api/export:
    get:
      tags: [Moving]
      operationId: exportLicenses
      summary: Export licenses
      description: >-
        Streams all of the caller's licenses, and counts as one request. It is no snapshot, but a license that exists
        throughout appears once. A failure halfway breaks the connection. A consumer may have two under way at a
        replica. Floating seats that have lapsed are left out. Needs `licenses:read`.
      parameters:
        - name: format
          in: query
          description: '`ndjson`, which has everything, or `csv`, which has no plans, seats, meter readings or history. A Keygen consumer has no `csv`.'
          schema: {type: string, default: ndjson}
      responses:
        '200':
          description: The file.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            X-RateLimit-Limit: {$ref: '#/components/headers/RateLimitLimit'}
            X-RateLimit-Remaining: {$ref: '#/components/headers/RateLimitRemaining'}
            X-RateLimit-Reset: {$ref: '#/components/headers/RateLimitReset'}
            Content-Disposition: {description: Names the file., required: true, schema: {type: string}}
          content:
            application/x-ndjson:
              schema:
                type: string
                description: >-
                  One JSON object a line. Their `type` is `export`, then `plan` for each Plan, then `license` for each
                  ImportedLicense, then `history` for each ImportedHistory, then `end`.
                  A file without that last line was cut short. A license has up to 20
                  `activations`, and further seats follow in rows marked `continued`.
                  An export from Keygen has `converted` in its first line, and a line may start with spaces. Before `end`, a
                  `caveat` line for each thing that does not carry over has its `code`, `text`, the number of `plans` and
                  `licenses`, and `examples` of their ids. A `failure` line in place of `end` has the cause in `detail`.
              example: |
                {"type":"export","version":1}
                {"type":"license","id":"lic_4k9d2m7q1x8c5v3b","key":"OLD-1234-5678","name":"Ada","domains":[],"created_at":"2026-03-01T08:30:00Z","expires_at":null,"grace":null,"updates_until":null}
                {"type":"end","licenses":1}
            text/csv:
              schema:
                type: string
                description: >-
                  UTF-8 with a byte-order mark. A cell that begins like a formula has an apostrophe before it.
                  An import removes that apostrophe. The last column, `last_row`, is filled only in the last row,
                  by which an import knows that the file is complete. The command ends a file that was cut short with an unclosed quote.
              example: |
                key,name,email,reference,status,plan,domains,created_at,expires_at,grace,updates_until,max_activations,entitlements,meters,metadata
                OLD-1234-5678,Ada,,,active,,,2026-03-01T08:30:00Z,,,,,,,
        '400': {$ref: '#/components/responses/MalformedRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '502': {$ref: '#/components/responses/ProviderFailed'}
        '503': {$ref: '#/components/responses/Unavailable'}
        '504': {$ref: '#/components/responses/ProviderUnavailable'}
        default: {$ref: '#/components/responses/Problem'}

  /api/validate:
    post:
      tags: [Validation]
      operationId: validate
      summary: Validate a key
      description: |
        A key that is not good is also a 200, so read `valid`. A license with domains needs `domain`,
        and one with `max_activations` needs an activated `fingerprint`.
      security: []
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/Question'}
            example: &question
              consumer: YOUR_CONSUMER_ID
              key: K7QXM-2HD4P-WZ6TB-N3RFA-YC5JE
              fingerprint: machine-7f3a
              domain: shop.example.com
              entitlements: [pro]
      responses:
        '200':
          description: The verdict.
          headers: &corsHeaders
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            X-RateLimit-Limit: {$ref: '#/components/headers/RateLimitLimit'}
            X-RateLimit-Remaining: {$ref: '#/components/headers/RateLimitRemaining'}
            X-RateLimit-Reset: {$ref: '#/components/headers/RateLimitReset'}
            Access-Control-Allow-Origin: {$ref: '#/components/headers/AllowOrigin'}
          content:
            application/json:
              schema:
                type: object
                required: [data]
                properties:
                  data: {$ref: '#/components/schemas/Verdict'}
                  meta: {$ref: '#/components/schemas/Freshness'}
              example:
                data:
                  valid: true
                  code: valid
                  license_id: lic_4k9d2m7q1x8c5v3b
                  status: active
                  expires_at: '2027-03-02T00:00:00Z'
                  in_grace: false
                  grace_until: '2027-03-16T00:00:00Z'
                  entitlements: {pro: true, projects: 5}
                  plan: pro
                  product: editor
                  updates_until: null
                  seats: {used: 1, limit: 3}
                  meters: {api_calls: {used: 1, limit: 1000, resets_at: '2026-04-01T00:00:00Z'}}
        '400': {$ref: '#/components/responses/MalformedRequest'}
        '413': {$ref: '#/components/responses/RequestTooLarge'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}
    options:
      tags: [Validation]
      operationId: preflightValidate
      summary: Allow a call from a browser
      description: The CORS preflight. It is not rate limited.
      security: []
      responses:
        '204': {$ref: '#/components/responses/Preflight'}
        '4XX': {$ref: '#/components/responses/Problem'}
        default: {$ref: '#/components/responses/Problem'}

  /api/activate:
    post:
      tags: [Validation]
      operationId: activate
      summary: Activate an installation
      description: |
        Takes a seat on a license in good standing. A fingerprint that has a seat keeps it, and takes no other.
        Activating it again updates the `domain` and `label` that are sent.

        A license without a seat limit records any number of activations. Activations of one license take turns, and
        wait up to 15 seconds.
      security: []
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
                - $ref: '#/components/schemas/Credential'
                - $ref: '#/components/schemas/Seat'
                - type: object
                  properties:
                    product: {type: string, description: 'The product that asks. The license''s plan must be for it.'}
            example:
              consumer: YOUR_CONSUMER_ID
              key: K7QXM-2HD4P-WZ6TB-N3RFA-YC5JE
              fingerprint: machine-7f3a
              domain: shop.example.com
              label: Front desk
      responses:
        '200':
          description: The installation's seat, and what the license allows.
          headers: *corsHeaders
          content:
            application/json:
              schema:
                type: object
                required: [data]
                properties:
                  data: {$ref: '#/components/schemas/ActivationAnswer'}
              example: {data: *activation}
        '400': {$ref: '#/components/responses/MalformedRequest'}
        '409': {$ref: '#/components/responses/SeatConflict'}
        '413': {$ref: '#/components/responses/RequestTooLarge'}
        '422': {$ref: '#/components/responses/LicenseInvalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}
    options:
      tags: [Validation]
      operationId: preflightActivate
      summary: Allow a call from a browser
      description: The CORS preflight. It is not rate limited.
      security: []
      responses:
        '204': {$ref: '#/components/responses/Preflight'}
        '4XX': {$ref: '#/components/responses/Problem'}
        default: {$ref: '#/components/responses/Problem'}

  /api/heartbeat:
    post:
      tags: [Validation]
      operationId: heartbeat
      summary: Keep a floating seat
      description: |
        Starts the seat's lease anew. A seat that has lapsed is `not_activated`, and must be activated again.

        A seat lapses when its last heartbeat or activation is one `seat_lease` old, so send a heartbeat every third of
        the lease. Adding a lease to a plan frees the seats that have been silent for longer.
      security: []
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
                - $ref: '#/components/schemas/Credential'
                - type: object
                  properties:
                    fingerprint: {type: string, description: The seat's fingerprint.}
                    domain: {type: string, description: 'The site, where seats go by domain.'}
            example:
              consumer: YOUR_CONSUMER_ID
              key: K7QXM-2HD4P-WZ6TB-N3RFA-YC5JE
              fingerprint: machine-7f3a
      responses:
        '200':
          description: The seat.
          headers: *corsHeaders
          content: *activationContent
        '400': {$ref: '#/components/responses/MalformedRequest'}
        '413': {$ref: '#/components/responses/RequestTooLarge'}
        '422': {$ref: '#/components/responses/LicenseInvalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}
    options:
      tags: [Validation]
      operationId: preflightHeartbeat
      summary: Allow a call from a browser
      description: The CORS preflight. It is not rate limited.
      security: []
      responses:
        '204': {$ref: '#/components/responses/Preflight'}
        '4XX': {$ref: '#/components/responses/Problem'}
        default: {$ref: '#/components/responses/Problem'}

  /api/trials:
    post:
      tags: [Validation]
      operationId: startTrial
      summary: Start a trial
      description: |
        Issues a license on a plan with `trial`, activated on this installation alone. An installation gets one trial of
        each product. One address starts at most `TRIAL_RATE` in 24 hours. The address is stored for that long.

        Asking again gives the same license, until that is moved to a paid plan or deleted. Whoever knows a fingerprint
        can therefore get its trial key, so make fingerprints hard to guess.
      security: []
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
                - type: object
                  required: [consumer, plan]
                  properties:
                    consumer: {type: string, description: The vendor's consumer id.}
                    plan: {type: string, description: The plan's code or id.}
                    email: {type: string}
                - $ref: '#/components/schemas/Seat'
            example: {consumer: YOUR_CONSUMER_ID, plan: trial, fingerprint: machine-7f3a}
      responses:
        '200':
          description: The installation's earlier trial, which may have expired.
          headers: *corsHeaders
          content: &trialContent
            application/json:
              schema:
                type: object
                required: [data]
                properties:
                  data: {$ref: '#/components/schemas/Trial'}
              example:
                data:
                  valid: true
                  code: valid
                  license_id: lic_4k9d2m7q1x8c5v3b
                  status: active
                  expires_at: '2027-03-02T00:00:00Z'
                  in_grace: false
                  grace_until: '2027-03-16T00:00:00Z'
                  entitlements: {pro: true, projects: 5}
                  plan: pro
                  product: editor
                  updates_until: null
                  seats: {used: 1, limit: 3}
                  meters: {api_calls: {used: 1, limit: 1000, resets_at: '2026-04-01T00:00:00Z'}}
                  key: K7QXM-2HD4P-WZ6TB-N3RFA-YC5JE
        '201':
          description: The new trial.
          headers: *corsHeaders
          content: *trialContent
        '400': {$ref: '#/components/responses/MalformedRequest'}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/SellingConflict'}
        '413': {$ref: '#/components/responses/RequestTooLarge'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}
    options:
      tags: [Validation]
      operationId: preflightTrial
      summary: Allow a call from a browser
      description: The CORS preflight. It is not rate limited.
      security: []
      responses:
        '204': {$ref: '#/components/responses/Preflight'}
        '4XX': {$ref: '#/components/responses/Problem'}
        default: {$ref: '#/components/responses/Problem'}

  /api/recover:
    post:
      tags: [Validation]
      operationId: recoverKeys
      summary: Mail an address its keys
      description: |
        Queues a mail with the keys of all the consumer's licenses that have this `email`. The answer is the same whether
        or not there are any, and an address without a license gets no mail.

        An address may be asked about 5 times a day. A caller may ask 30 times an hour, unless it sends the consumer's
        `licenses:read` token. An unknown consumer is `mail_off`.
      security: []
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [consumer, email]
              properties:
                consumer: {type: string, description: The vendor's consumer id.}
                email: {type: string}
            example: {consumer: YOUR_CONSUMER_ID, email: ada@example.com}
      responses:
        '202':
          description: The request is queued.
          headers: *corsHeaders
          content: *mailQueuedContent
        '400': {$ref: '#/components/responses/MalformedRequest'}
        '409': {$ref: '#/components/responses/MailOff'}
        '413': {$ref: '#/components/responses/RequestTooLarge'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}
    options:
      tags: [Validation]
      operationId: preflightRecover
      summary: Allow a call from a browser
      description: The CORS preflight. It is not rate limited.
      security: []
      responses:
        '204': {$ref: '#/components/responses/Preflight'}
        '4XX': {$ref: '#/components/responses/Problem'}
        default: {$ref: '#/components/responses/Problem'}

  /api/certificate:
    post:
      tags: [Validation]
      operationId: getCertificate
      summary: Get an offline certificate
      description: |
        Signs proof that the license is valid. It lasts for the plan's `certificate_life` or 30 days, and never past the
        end of grace or of a seat's lease. See also a license's outstanding certificates.

        With a `nonce`, a `license_invalid` problem has a signed `refusal`, unless the consumer is unknown. While the
        standby answers, a certificate lasts at most an hour, and a 503 takes the place of any refusal.
      security: []
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
                - $ref: '#/components/schemas/Question'
                - type: object
                  properties:
                    nonce: {type: string, maxLength: 255, description: 'Random visible ASCII. It is signed in, so that an old certificate cannot pass for this answer.'}
                    known_keys:
                      type: array
                      maxItems: 16
                      items: {type: string, minLength: 1, maxLength: 255}
                      description: |
                        The `kid`s of the build's public keys. The newest of them that is current or retired signs, or
                        else the next key if it is named. Otherwise the current key signs.
                    heartbeat:
                      type: boolean
                      default: false
                      description: |
                        If the verdict is valid, first renew the seat's lease, as `/api/heartbeat` does. If the database
                        cannot take that write just now, the certificate is for the lease as it stands.
            example: *question
      responses:
        '200':
          description: The certificate.
          headers: *corsHeaders
          content:
            application/json:
              schema:
                type: object
                required: [data]
                properties:
                  data: {$ref: '#/components/schemas/Certificate'}
                  meta: {$ref: '#/components/schemas/Freshness'}
              example:
                data: {certificate: header.claims.signature, expires_at: '2026-04-01T11:15:00Z'}
        '400': {$ref: '#/components/responses/MalformedRequest'}
        '413': {$ref: '#/components/responses/RequestTooLarge'}
        '422': {$ref: '#/components/responses/LicenseInvalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}
    options:
      tags: [Validation]
      operationId: preflightCertificate
      summary: Allow a call from a browser
      description: The CORS preflight. It is not rate limited.
      security: []
      responses:
        '204': {$ref: '#/components/responses/Preflight'}
        '4XX': {$ref: '#/components/responses/Problem'}
        default: {$ref: '#/components/responses/Problem'}

  /api/deactivate:
    post:
      tags: [Validation]
      operationId: deactivate
      summary: Deactivate an installation
      description: Frees the fingerprint's seat, whatever the license's status. Safe to repeat.
      security: []
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
                - $ref: '#/components/schemas/Credential'
                - $ref: '#/components/schemas/Seat'
            example:
              consumer: YOUR_CONSUMER_ID
              key: K7QXM-2HD4P-WZ6TB-N3RFA-YC5JE
              fingerprint: machine-7f3a
      responses:
        '204':
          description: The seat is free, or already was.
          headers: *corsHeaders
        '400': {$ref: '#/components/responses/MalformedRequest'}
        '413': {$ref: '#/components/responses/RequestTooLarge'}
        '422': {$ref: '#/components/responses/LicenseInvalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}
    options:
      tags: [Validation]
      operationId: preflightDeactivate
      summary: Allow a call from a browser
      description: The CORS preflight. It is not rate limited.
      security: []
      responses:
        '204': {$ref: '#/components/responses/Preflight'}
        '4XX': {$ref: '#/components/responses/Problem'}
        default: {$ref: '#/components/responses/Problem'}

  /.well-known/jwks.json:
    get:
      tags: [Validation]
      operationId: getPublicKeys
      summary: Get the public keys
      description: A consumer's current key, its next key, and its retired keys from the newest on, as an RFC 7517 key set with no `data` around it. A withdrawn key is not listed.
      security: []
      parameters:
        - {name: consumer, in: query, required: true, description: The consumer's id., schema: {type: string}, example: YOUR_CONSUMER_ID}
      responses:
        '200':
          description: The public keys.
          headers: *corsHeaders
          content:
            application/json:
              schema: {$ref: '#/components/schemas/KeySet'}
              example: &keySet
                keys:
                  - {kid: sig_2d5g8k1n4r7v9y3b, kty: OKP, crv: Ed25519, alg: EdDSA, use: sig, x: 11qYAYKxCrfVS_7TyWQHOg7hcvPapiMlrwIaaPcHURo}
        '404': {$ref: '#/components/responses/NotFound'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}

  /api/operations:
    get:
      tags: [Operations]
      operationId: listOperations
      summary: List operations
      description: |
        Newest first. A finished one is kept for 30 days, and an unresolved one never expires. Needs `licenses:read` or
        `licenses:write`.
      parameters:
        - $ref: '#/components/parameters/OperationStatus'
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/PerPage'
      responses:
        '200':
          description: A page of operations.
          headers: *headers
          content:
            application/json:
              schema:
                type: object
                required: [data, meta]
                properties:
                  data: {type: array, items: {$ref: '#/components/schemas/Operation'}}
                  meta: {$ref: '#/components/schemas/CursorMeta'}
              example:
                data: [*operation]
                meta: {next_cursor: null, per_page: 100}
        '400': {$ref: '#/components/responses/MalformedRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}

  /api/operations/{id}:
    parameters:
      - $ref: '#/components/parameters/OperationId'
    get:
      tags: [Operations]
      operationId: getOperation
      summary: Get an operation
      description: Ask until `status` is no longer `pending`. Needs `licenses:read` or `licenses:write`.
      responses:
        '200':
          description: The operation.
          headers: *headers
          content:
            application/json:
              schema:
                type: object
                required: [data]
                properties:
                  data: {$ref: '#/components/schemas/Operation'}
              example:
                data:
                  id: op_5m8q2t6w9z3c7f1h
                  kind: create
                  status: succeeded
                  domain: shop.example.com
                  idempotency_key: order-1042
                  license_id: lic_4k9d2m7q1x8c5v3b
                  license: *license
                  error: null
                  created_at: '2026-03-02T09:32:51Z'
                  finished_at: '2026-03-02T09:32:52Z'
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}

  /api/operations/{id}/cancel:
    parameters:
      - $ref: '#/components/parameters/OperationId'
    post:
      tags: [Operations]
      operationId: cancelOperation
      summary: Cancel a queued write
      description: Works until the create is sent to the provider, and is safe to repeat. Needs `licenses:write`.
      responses:
        '200':
          description: The canceled operation.
          headers: *headers
          content:
            application/json:
              schema:
                type: object
                required: [data]
                properties:
                  data: {$ref: '#/components/schemas/Operation'}
              example:
                data:
                  id: op_5m8q2t6w9z3c7f1h
                  kind: create
                  status: canceled
                  domain: shop.example.com
                  idempotency_key: order-1042
                  license_id: null
                  license: null
                  error: null
                  created_at: '2026-03-02T09:32:51Z'
                  finished_at: '2026-03-02T09:32:52Z'
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/OperationConflict'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}

  /api/events:
    get:
      tags: [Events]
      operationId: listEvents
      summary: List events
      description: |
        The caller's audit trail, oldest first. Keep `meta.next_cursor` and ask again with it: no event ever appears
        behind a cursor. Needs `licenses:read`.

        Events are kept for `EVENTS_FOR`, or until their queued deliveries end, and outlive their consumer. A cursor
        that is older goes on from the oldest event left.
      parameters:
        - $ref: '#/components/parameters/EventType'
        - $ref: '#/components/parameters/SubjectId'
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/PerPage'
      responses:
        '200':
          description: A page of events, which is empty if nothing has happened since the cursor.
          headers: *headers
          content:
            application/json:
              schema:
                type: object
                required: [data, meta]
                properties:
                  data: {type: array, items: {$ref: '#/components/schemas/Event'}}
                  meta: {$ref: '#/components/schemas/PollMeta'}
              example:
                data:
                  - id: evt_8b3e6h1k4n7r2u5x
                    type: license.created
                    consumer_id: con_7h2n5r8t4w6y9a1e
                    subject_id: lic_4k9d2m7q1x8c5v3b
                    actor:
                      type: token
                      consumer_id: con_7h2n5r8t4w6y9a1e
                      token_id: tok_3f6j9p2s5u8z1c4g
                      request_id: 019cade3-7a20-7c41-9b6e-5d2f8a1c3e70
                    data: {name: Shop, domains: [shop.example.com]}
                    created_at: '2026-03-02T09:32:52Z'
                meta: {next_cursor: an-opaque-cursor, per_page: 100}
        '400': {$ref: '#/components/responses/MalformedRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}

  /api/consumers:
    get:
      tags: [Consumers]
      operationId: listConsumers
      summary: List consumers
      description: Needs `consumers:manage`.
      parameters:
        - $ref: '#/components/parameters/Page'
        - $ref: '#/components/parameters/PerPage'
      responses:
        '200':
          description: A page of consumers.
          headers: *headers
          content:
            application/json:
              schema:
                type: object
                required: [data, meta]
                properties:
                  data: {type: array, items: {$ref: '#/components/schemas/Consumer'}}
                  meta: {$ref: '#/components/schemas/PageMeta'}
              example:
                data:
                  - &consumer
                    id: con_7h2n5r8t4w6y9a1e
                    name: storefront
                    provider: {name: local}
                    abilities: ['licenses:read', 'licenses:write', 'licenses:delete']
                    rate_limit_per_minute: 600
                    active: true
                    created_at: '2026-03-01T08:00:00Z'
                    updated_at: '2026-03-01T08:00:00Z'
                meta: {page: 1, per_page: 100, total: 1}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}
    post:
      tags: [Consumers]
      operationId: createConsumer
      summary: Create a consumer
      description: |
        Makes a consumer and its first token. By default it has the `local` provider, the three `licenses:`
        abilities and 600 requests a minute. Needs `consumers:manage`.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
                - $ref: '#/components/schemas/ConsumerFields'
                - required: [name]
            example: {name: storefront, provider: {name: local}}
      responses:
        '201':
          description: The new consumer, and its token.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            X-RateLimit-Limit: {$ref: '#/components/headers/RateLimitLimit'}
            X-RateLimit-Remaining: {$ref: '#/components/headers/RateLimitRemaining'}
            X-RateLimit-Reset: {$ref: '#/components/headers/RateLimitReset'}
            Location: {$ref: '#/components/headers/Location'}
          content:
            application/json:
              schema:
                type: object
                required: [data]
                properties:
                  data:
                    allOf:
                      - $ref: '#/components/schemas/Consumer'
                      - $ref: '#/components/schemas/Secret'
              example:
                data:
                  id: con_7h2n5r8t4w6y9a1e
                  name: storefront
                  provider: {name: local}
                  abilities: ['licenses:read', 'licenses:write', 'licenses:delete']
                  rate_limit_per_minute: 600
                  active: true
                  created_at: '2026-03-01T08:00:00Z'
                  updated_at: '2026-03-01T08:00:00Z'
                  token: the-secret-shown-once
        '400': {$ref: '#/components/responses/MalformedRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '409': {$ref: '#/components/responses/ConsumerConflict'}
        '413': {$ref: '#/components/responses/RequestTooLarge'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}

  /api/consumers/{id}:
    parameters:
      - $ref: '#/components/parameters/ConsumerId'
    get:
      tags: [Consumers]
      operationId: getConsumer
      summary: Get a consumer
      description: Needs `consumers:manage`.
      responses:
        '200': {$ref: '#/components/responses/Consumer'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}
    patch:
      tags: [Consumers]
      operationId: updateConsumer
      summary: Change a consumer
      description: A field that is sent is replaced, and the others are kept. Needs `consumers:manage`.
      parameters:
        - $ref: '#/components/parameters/IfMatch'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
                - $ref: '#/components/schemas/ConsumerFields'
                - type: object
                  properties:
                    active: {type: boolean, description: 'Send `false` to lock the consumer out. That stops its tokens and new trials, ends its dashboard sessions, and holds its webhook deliveries, mail, Stripe events and queued writes. Its licenses still validate, activate and get certificates.'}
            example: {rate_limit_per_minute: 600, active: true}
      responses:
        '200': {$ref: '#/components/responses/Consumer'}
        '400': {$ref: '#/components/responses/MalformedRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/ConsumerConflict'}
        '412': {$ref: '#/components/responses/PreconditionFailed'}
        '413': {$ref: '#/components/responses/RequestTooLarge'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}
    delete:
      tags: [Consumers]
      operationId: deleteConsumer
      summary: Delete a consumer
      description: Its tokens go with it. Refused while it has `local` licenses or unresolved operations. Needs `consumers:manage`.
      parameters:
        - $ref: '#/components/parameters/IfMatch'
      responses:
        '204':
          description: The consumer is gone.
          headers: *headers
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/ConsumerConflict'}
        '412': {$ref: '#/components/responses/PreconditionFailed'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}

  /api/consumers/{id}/tokens:
    parameters:
      - $ref: '#/components/parameters/ConsumerId'
    get:
      tags: [Tokens]
      operationId: listTokens
      summary: List tokens
      description: Secrets are never listed. Needs `consumers:manage`.
      parameters:
        - $ref: '#/components/parameters/Page'
        - $ref: '#/components/parameters/PerPage'
      responses:
        '200':
          description: A page of the consumer's tokens.
          headers: *headers
          content:
            application/json:
              schema:
                type: object
                required: [data, meta]
                properties:
                  data: {type: array, items: {$ref: '#/components/schemas/Token'}}
                  meta: {$ref: '#/components/schemas/PageMeta'}
              example:
                data:
                  - id: tok_3f6j9p2s5u8z1c4g
                    name: reporting
                    abilities: ['licenses:read']
                    expires_at: null
                    last_used_at: null
                    created_at: '2026-03-01T08:05:00Z'
                meta: {page: 1, per_page: 100, total: 1}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}
    post:
      tags: [Tokens]
      operationId: createToken
      summary: Create a token
      description: A token may be given abilities that its consumer lacks. Needs `consumers:manage`.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                name: {$ref: '#/components/schemas/Name'}
                abilities:
                  type: array
                  description: Leave it out, and the token follows the consumer's abilities as they change.
                  items: {$ref: '#/components/schemas/Ability'}
                expires_at: {type: string, format: date-time, nullable: true, description: 'Null, the default, is never.'}
            example: {name: reporting, abilities: ['licenses:read']}
      responses:
        '201':
          description: The new token, and its secret.
          headers: *headers
          content:
            application/json:
              schema:
                type: object
                required: [data]
                properties:
                  data:
                    allOf:
                      - $ref: '#/components/schemas/Token'
                      - $ref: '#/components/schemas/Secret'
              example:
                data:
                  id: tok_3f6j9p2s5u8z1c4g
                  name: reporting
                  abilities: ['licenses:read']
                  expires_at: null
                  last_used_at: null
                  created_at: '2026-03-01T08:05:00Z'
                  token: the-secret-shown-once
        '400': {$ref: '#/components/responses/MalformedRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '413': {$ref: '#/components/responses/RequestTooLarge'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}

  /api/consumers/{id}/tokens/{token_id}:
    parameters:
      - $ref: '#/components/parameters/ConsumerId'
      - name: token_id
        in: path
        required: true
        description: The token's id, not its secret.
        schema: {type: string}
        example: tok_3f6j9p2s5u8z1c4g
    delete:
      tags: [Tokens]
      operationId: revokeToken
      summary: Revoke a token
      description: Needs `consumers:manage`.
      responses:
        '204':
          description: The token no longer works.
          headers: *headers
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/ConsumerConflict'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}

  /api/consumers/{id}/signing-keys:
    parameters:
      - $ref: '#/components/parameters/ConsumerId'
    get:
      tags: [Consumers]
      operationId: listSigningKeys
      summary: List signing keys
      description: The current key, the next, and the retired keys from the newest on. A consumer has at most 100. Needs `consumers:manage`.
      responses:
        '200': {$ref: '#/components/responses/SigningKeys'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}

  /api/consumers/{id}/signing-keys/rotate:
    parameters:
      - $ref: '#/components/parameters/ConsumerId'
    post:
      tags: [Consumers]
      operationId: rotateConsumerSigningKey
      summary: Rotate a signing key
      description: |
        The next key becomes current, and a new next key is made. The retired key still signs for builds that name it in
        `known_keys`. A rotation needs `force`, because it locks out older builds that name no keys. Only the first
        rotation needs none, unless the consumer's keys come from an upgrade.
        Records `signing_key.rotated`. Needs `consumers:manage`.
      parameters:
        - $ref: '#/components/parameters/ForceLockOut'
      responses:
        '200': {$ref: '#/components/responses/SigningKeys'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/SigningKeyConflict'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}

  /api/consumers/{id}/signing-keys/{kid}:
    parameters:
      - $ref: '#/components/parameters/ConsumerId'
      - name: kid
        in: path
        required: true
        description: The key's id.
        schema: {type: string}
        example: sig_2d5g8k1n4r7v9y3b
    delete:
      tags: [Consumers]
      operationId: withdrawSigningKey
      summary: Withdraw a signing key
      description: |
        Erases this consumer's copy of the key, for good. A current or next key is replaced. Withdrawing any key but the
        next needs `force`, because it locks out builds that know no other. Records `signing_key.withdrawn`. Needs
        `consumers:manage`.
      parameters:
        - $ref: '#/components/parameters/ForceLockOut'
      responses:
        '204':
          description: The key no longer signs, and is no longer published.
          headers: *headers
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/SigningKeyConflict'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}

  /api/consumers/{id}/webhooks:
    parameters:
      - $ref: '#/components/parameters/ConsumerId'
    get:
      tags: [Webhooks]
      operationId: listWebhooks
      summary: List webhooks
      description: Oldest first, with those that the consumer added itself. Secrets are never listed. Needs `consumers:manage`.
      parameters:
        - $ref: '#/components/parameters/Page'
        - $ref: '#/components/parameters/PerPage'
      responses: &webhookListResponses
        '200':
          description: A page of the consumer's webhooks.
          headers: *headers
          content:
            application/json:
              schema:
                type: object
                required: [data, meta]
                properties:
                  data: {type: array, items: {$ref: '#/components/schemas/Webhook'}}
                  meta: {$ref: '#/components/schemas/PageMeta'}
              example:
                data:
                  - &webhook
                    id: whk_2d5g8k1n4q7t3w6z
                    url: https://shop.example.com/keyward
                    events: [license.created, operation.failed]
                    header_names: []
                    active: true
                    paused_until: null
                    token_id: null
                    created_at: '2026-03-01T08:10:00Z'
                meta: {page: 1, per_page: 100, total: 1}
        '400': {$ref: '#/components/responses/MalformedRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}
    post:
      tags: [Webhooks]
      operationId: createWebhook
      summary: Create a webhook
      description: >-
        The endpoint gets the consumer's events from now on, each as a POST of `{"type", "timestamp", "data"}`
        whose `data` is the event. If the consumer has `consumers:manage`, it also gets those of the service,
        and `consumer.created` and `consumer.deleted` for all consumers. The consumer does not see this webhook.
        Needs `consumers:manage`.
      requestBody: &webhookCreateBody
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [url]
              properties:
                url:
                  type: string
                  maxLength: 2048
                  description: >-
                    HTTP or HTTPS. Deliveries to a private address fail unless `WEBHOOK_ALLOW` lists it, or
                    `WEBHOOK_ALLOW_OWN` for a consumer's own webhook.
                events: {type: array, items: {type: string}, description: The types of event to send. Leave it out for all.}
                headers:
                  type: object
                  maxProperties: 10
                  additionalProperties: {type: string}
                  description: >-
                    Secret headers for each delivery, such as `Authorization`, of 4096 bytes in all. Their values are
                    never shown again. `Webhook-*`, `Content-*`, `Host`, `User-Agent` and the headers that govern a
                    connection are refused.
            example: {url: 'https://shop.example.com/keyward', events: [license.created, operation.failed]}
      responses:
        '201': &webhookCreated
          description: The new webhook, and its secret.
          headers: *headers
          content:
            application/json:
              schema:
                type: object
                required: [data]
                properties:
                  data:
                    allOf:
                      - $ref: '#/components/schemas/Webhook'
                      - type: object
                        required: [secret]
                        properties:
                          secret: {type: string, pattern: '^whsec_', description: It verifies deliveries. It is shown this once.}
              example:
                data:
                  id: whk_2d5g8k1n4q7t3w6z
                  url: https://shop.example.com/keyward
                  events: [license.created, operation.failed]
                  header_names: []
                  active: true
                  paused_until: null
                  token_id: null
                  created_at: '2026-03-01T08:10:00Z'
                  secret: whsec_the-secret-shown-once
        '400': {$ref: '#/components/responses/MalformedRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '413': {$ref: '#/components/responses/RequestTooLarge'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}

  /api/consumers/{id}/webhooks/{webhook_id}:
    parameters:
      - $ref: '#/components/parameters/ConsumerId'
      - $ref: '#/components/parameters/WebhookId'
    patch:
      tags: [Webhooks]
      operationId: updateWebhook
      summary: Switch a webhook on or off
      description: Either ends a pause. Events from the time that it was off are not sent later. Needs `consumers:manage`.
      requestBody: &webhookSwitchBody
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [active]
              properties:
                active: {type: boolean}
            example: {active: true}
      responses: &webhookSwitchResponses
        '200':
          description: The webhook.
          headers: *headers
          content:
            application/json:
              schema:
                type: object
                required: [data]
                properties:
                  data: {$ref: '#/components/schemas/Webhook'}
              example:
                data: *webhook
        '400': {$ref: '#/components/responses/MalformedRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '413': {$ref: '#/components/responses/RequestTooLarge'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}
    delete:
      tags: [Webhooks]
      operationId: deleteWebhook
      summary: Delete a webhook
      description: Its attempts and its queued deliveries go with it. Needs `consumers:manage`.
      responses: &webhookDeleteResponses
        '204':
          description: The webhook is gone.
          headers: *headers
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}

  /api/consumers/{id}/webhooks/{webhook_id}/attempts:
    parameters:
      - $ref: '#/components/parameters/ConsumerId'
      - $ref: '#/components/parameters/WebhookId'
    get:
      tags: [Webhooks]
      operationId: listWebhookAttempts
      summary: List delivery attempts
      description: Newest first, for 30 days. Needs `consumers:manage`.
      parameters:
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/PerPage'
      responses: &webhookAttemptResponses
        '200':
          description: A page of attempts.
          headers: *headers
          content:
            application/json:
              schema:
                type: object
                required: [data, meta]
                properties:
                  data: {type: array, items: {$ref: '#/components/schemas/WebhookAttempt'}}
                  meta: {$ref: '#/components/schemas/CursorMeta'}
              example:
                data:
                  - id: att_6c9f2j5m8p1s4v7y
                    event_id: evt_8b3e6h1k4n7r2u5x
                    event_type: license.created
                    attempt: 1
                    delivered: false
                    status: 503
                    error: the endpoint answered 503
                    duration_ms: 41.2
                    created_at: '2026-03-02T09:32:53Z'
                meta: {next_cursor: null, per_page: 100}
        '400': {$ref: '#/components/responses/MalformedRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}

  /api/consumers/{id}/webhooks/{webhook_id}/events/{event_id}/resend:
    parameters:
      - $ref: '#/components/parameters/ConsumerId'
      - $ref: '#/components/parameters/WebhookId'
      - &resentEventId
        name: event_id
        in: path
        required: true
        description: Any event of the consumer, or one that the webhook was sent before.
        schema: {type: string}
        example: evt_8b3e6h1k4n7r2u5x
    post:
      tags: [Webhooks]
      operationId: resendEvent
      summary: Send an event again
      description: >-
        The delivery has the same `webhook-id` as before, and its retries replace any that waits. A webhook that is
        switched off, or whose consumer is locked out, is a 422. Needs `consumers:manage`.
      responses: &webhookResendResponses
        '202':
          description: The delivery is queued.
          headers: *headers
          content:
            application/json:
              schema:
                type: object
                required: [data]
                properties:
                  data:
                    type: object
                    required: [webhook_id, event_id]
                    properties:
                      webhook_id: {type: string}
                      event_id: {type: string}
              example:
                data: {webhook_id: whk_2d5g8k1n4q7t3w6z, event_id: evt_8b3e6h1k4n7r2u5x}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}

  /api/webhooks:
    get:
      tags: [Webhooks]
      operationId: listOwnWebhooks
      summary: List your webhooks
      description: Those that your consumer added itself, oldest first. Secrets are never listed. Needs `licenses:read` and `licenses:write`.
      parameters:
        - $ref: '#/components/parameters/Page'
        - $ref: '#/components/parameters/PerPage'
      responses: *webhookListResponses
    post:
      tags: [Webhooks]
      operationId: createOwnWebhook
      summary: Add a webhook of your own
      description: >-
        The endpoint gets the events of `GET /api/events` from now on, each as a POST of `{"type", "timestamp", "data"}`
        whose `data` is the event. The webhook keeps running if this token is revoked. Needs `licenses:read` and `licenses:write`.
      requestBody: *webhookCreateBody
      responses:
        '201': *webhookCreated
        '400': {$ref: '#/components/responses/MalformedRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '409':
          description: '`quota_exceeded`: the consumer has 10 webhooks of its own.'
          headers: *headers
          content:
            application/problem+json:
              schema: {$ref: '#/components/schemas/Problem'}
              example: {type: 'about:blank', title: Conflict, status: 409, code: quota_exceeded, detail: A consumer may add at most 10 webhooks; delete one first., request_id: 01a2c266-416f-7a9c-b000-180a524d2072}
        '413': {$ref: '#/components/responses/RequestTooLarge'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}

  /api/webhooks/{webhook_id}:
    parameters:
      - $ref: '#/components/parameters/WebhookId'
    patch:
      tags: [Webhooks]
      operationId: updateOwnWebhook
      summary: Switch your webhook on or off
      description: Either ends a pause. Events from the time that it was off are not sent later. Needs `licenses:read` and `licenses:write`.
      requestBody: *webhookSwitchBody
      responses: *webhookSwitchResponses
    delete:
      tags: [Webhooks]
      operationId: deleteOwnWebhook
      summary: Delete your webhook
      description: Its attempts and its queued deliveries go with it. Needs `licenses:read` and `licenses:write`.
      responses: *webhookDeleteResponses

  /api/webhooks/{webhook_id}/attempts:
    parameters:
      - $ref: '#/components/parameters/WebhookId'
    get:
      tags: [Webhooks]
      operationId: listOwnWebhookAttempts
      summary: List your webhook's attempts
      description: Newest first, for 30 days. Needs `licenses:read` and `licenses:write`.
      parameters:
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/PerPage'
      responses: *webhookAttemptResponses

  /api/webhooks/{webhook_id}/events/{event_id}/resend:
    parameters:
      - $ref: '#/components/parameters/WebhookId'
      - *resentEventId
    post:
      tags: [Webhooks]
      operationId: resendOwnEvent
      summary: Send an event to your webhook again
      description: >-
        The delivery has the same `webhook-id` as before, and its retries replace any that waits. A webhook that is
        switched off is a 422. Needs `licenses:read` and `licenses:write`.
      responses: *webhookResendResponses

  /api/admin/events:
    get:
      tags: [Events]
      operationId: listAllEvents
      summary: List everyone's events
      description: Those of all consumers and of the service, oldest first. Needs `consumers:manage`.
      parameters:
        - {name: consumer_id, in: query, description: Only this consumer's events., schema: {type: string}}
        - $ref: '#/components/parameters/EventType'
        - $ref: '#/components/parameters/SubjectId'
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/PerPage'
      responses:
        '200':
          description: A page of events, which is empty if nothing has happened since the cursor.
          headers: *headers
          content:
            application/json:
              schema:
                type: object
                required: [data, meta]
                properties:
                  data: {type: array, items: {$ref: '#/components/schemas/Event'}}
                  meta: {$ref: '#/components/schemas/PollMeta'}
              example:
                data:
                  - id: evt_1a4d7g2k5n8q3t6w
                    type: breaker.opened
                    subject_id: statamic
                    actor: {type: system}
                    data: {provider: statamic}
                    created_at: '2026-03-02T11:04:10Z'
                meta: {next_cursor: an-opaque-cursor, per_page: 100}
        '400': {$ref: '#/components/responses/MalformedRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}

  /api/admin/requests:
    get:
      tags: [Admin]
      operationId: listRequests
      summary: List requests
      description: |
        The request log, newest first. Needs `consumers:manage`.

        Two sorts of request are sampled, and the metrics and the dashboard's charts count them all:

        - Successes without a token. Each replica keeps the first 100 a minute for each route.
        - 429s, and other 4xx that no rate limit counts. It keeps the first 100 a minute for each address and status.

        Beyond that, it keeps a few a second.

        A request of shipped software is logged under the consumer that it names, even if its key is wrong.
      parameters:
        - {name: consumer_id, in: query, description: Only this consumer's requests., schema: {type: string}}
        - {name: status, in: query, description: Only requests answered with this HTTP status., schema: {type: integer}}
        - {name: request_id, in: query, description: Only requests with this `X-Request-Id`., schema: {type: string}}
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/PerPage'
      responses:
        '200':
          description: A page of requests.
          headers: *headers
          content:
            application/json:
              schema:
                type: object
                required: [data, meta]
                properties:
                  data: {type: array, items: {$ref: '#/components/schemas/LoggedRequest'}}
                  meta: {$ref: '#/components/schemas/CursorMeta'}
              example:
                data:
                  - request_id: 019cade3-7a20-7c41-9b6e-5d2f8a1c3e70
                    at: '2026-03-02T09:32:52Z'
                    method: POST
                    route: /api/licenses
                    status: 201
                    duration_ms: 214.6
                    provider_ms: 209.1
                    consumer_id: con_7h2n5r8t4w6y9a1e
                    code: null
                meta: {next_cursor: null, per_page: 100}
        '400': {$ref: '#/components/responses/MalformedRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}

  /api/admin/operations:
    get:
      tags: [Admin]
      operationId: listAllOperations
      summary: List every consumer's operations
      description: Newest first. Needs `consumers:manage`.
      parameters:
        - {name: consumer_id, in: query, description: Only this consumer's operations., schema: {type: string}}
        - $ref: '#/components/parameters/OperationStatus'
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/PerPage'
      responses:
        '200':
          description: A page of operations.
          headers: *headers
          content:
            application/json:
              schema:
                type: object
                required: [data, meta]
                properties:
                  data: {type: array, items: {$ref: '#/components/schemas/AdminOperation'}}
                  meta: {$ref: '#/components/schemas/CursorMeta'}
              example:
                data:
                  - id: op_5m8q2t6w9z3c7f1h
                    kind: create
                    status: pending
                    domain: shop.example.com
                    idempotency_key: order-1042
                    license_id: null
                    license: null
                    error: null
                    created_at: '2026-03-02T09:32:51Z'
                    finished_at: null
                    consumer_id: con_7h2n5r8t4w6y9a1e
                    state: queued
                meta: {next_cursor: null, per_page: 100}
        '400': {$ref: '#/components/responses/MalformedRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}

  /api/admin/operations/{id}/settle:
    parameters:
      - $ref: '#/components/parameters/OperationId'
    post:
      tags: [Admin]
      operationId: settleOperation
      summary: Settle an operation
      description: |
        Ends an operation that needs review, and frees its domain. Look at the provider first: after a wrong `failed`,
        the license may be bought again. Safe to repeat. Needs `consumers:manage`.

        A ruling is a 409 `ruling_refused` if:

        - It says `failed` before the settle window has passed. `Retry-After` says how long is left.
        - The list that the consumer's current token sees says otherwise, or has the domain under another key.
        - The operation has already ended otherwise, or with another key.

        A replaced token may belong to another account, so a site that its list lacks proves nothing. Check `key` with
        care. While the provider is down, a ruling gets the provider's error.

        `force` overrides all of this. A forced correction also changes what the client's retry gets, unless an earlier
        `failed` has freed its `Idempotency-Key`.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [status]
              properties:
                status: {type: string, description: '`succeeded` or `failed`.'}
                key: {type: string, description: The license's key. Needed for a success that the consumer's provider token cannot see. Not allowed with `failed`.}
                force: {type: boolean, description: Rule against the evidence. The audit trail records it.}
            example: {status: succeeded, key: w7c3n9t5b2h6k8ze}
      responses:
        '200':
          description: The settled operation.
          headers: *headers
          content:
            application/json:
              schema:
                type: object
                required: [data]
                properties:
                  data: {$ref: '#/components/schemas/AdminOperation'}
              example:
                data:
                  id: op_5m8q2t6w9z3c7f1h
                  kind: create
                  status: succeeded
                  domain: shop.example.com
                  idempotency_key: order-1042
                  license_id: lic_4k9d2m7q1x8c5v3b
                  license: *license
                  error: null
                  created_at: '2026-03-02T09:32:51Z'
                  finished_at: '2026-03-02T09:32:52Z'
                  consumer_id: con_7h2n5r8t4w6y9a1e
                  state: succeeded
        '400': {$ref: '#/components/responses/MalformedRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/OperationConflict'}
        '413': {$ref: '#/components/responses/RequestTooLarge'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '502': {$ref: '#/components/responses/ProviderFailed'}
        '503': {$ref: '#/components/responses/Unavailable'}
        '504': {$ref: '#/components/responses/ProviderUnavailable'}
        default: {$ref: '#/components/responses/Problem'}

  /api/inventory:
    get:
      tags: [Licenses]
      operationId: getInventory
      summary: Count licenses by day
      description: The licenses of an outside account on each day in UTC, oldest first, as its syncs found them. Needs `licenses:read`.
      parameters:
        - {name: from, in: query, description: 'The first day. By default there are 31, and at most 1,000.', schema: {type: string, format: date}}
        - {name: to, in: query, description: 'The last day, by default today.', schema: {type: string, format: date}}
      responses:
        '200':
          description: The days on which anything was counted.
          headers: *headers
          content:
            application/json:
              schema:
                type: object
                required: [data]
                properties:
                  data: {type: array, items: {$ref: '#/components/schemas/Day'}}
              example: {data: [{date: '2026-03-02', count: 41, peak: 43}]}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}

  /api/consumers/{id}/check:
    parameters:
      - $ref: '#/components/parameters/ConsumerId'
    post:
      tags: [Consumers]
      operationId: checkConsumer
      summary: Check a provider token
      description: Lists the account now. If the provider cannot tell, the answer is its error. Needs `consumers:manage`.
      responses:
        '200':
          description: What the provider said.
          headers: *headers
          content:
            application/json:
              schema:
                type: object
                required: [data]
                properties:
                  data: {$ref: '#/components/schemas/Check'}
              example: {data: {ok: true, sites: 41}}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '502': {$ref: '#/components/responses/ProviderFailed'}
        '503': {$ref: '#/components/responses/Unavailable'}
        '504': {$ref: '#/components/responses/ProviderUnavailable'}
        default: {$ref: '#/components/responses/Problem'}

  /api/consumers/{id}/provider-settings:
    parameters:
      - $ref: '#/components/parameters/ConsumerId'
    get:
      tags: [Consumers]
      operationId: getProviderSettings
      summary: Get an account's settings
      description: Needs `consumers:manage`.
      responses:
        '200': &providerSettings
          description: What is in force for the consumer's account.
          headers: *headers
          content:
            application/json:
              schema:
                type: object
                required: [data]
                properties:
                  data: {$ref: '#/components/schemas/AccountState'}
              example: {data: {timeout: 20s, attempts: 1, attempts_fitted: true, overrides: {timeout: 20s}, held: false}}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}
    put:
      tags: [Consumers]
      operationId: putProviderSettings
      summary: Override an account's settings
      description: |
        Replaces all overrides, so `{}` returns to the defaults. It reaches every replica within a second. All attempts
        and pauses must fit the deployment's call budget, or a write could outlive its lease. If `attempts` is left out,
        it is lowered until they fit, and the answer shows the result. Needs `consumers:manage`.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/ProviderSettings'}
            example: {timeout: 20s}
      responses:
        '200': *providerSettings
        '400': {$ref: '#/components/responses/MalformedRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '413': {$ref: '#/components/responses/RequestTooLarge'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}

  /api/consumers/{id}/breaker/hold:
    parameters:
      - $ref: '#/components/parameters/ConsumerId'
    post:
      tags: [Consumers]
      operationId: holdAccount
      summary: Stop an account's calls
      description: Stops all calls for the consumer's account, on every replica, until its reset. Needs `consumers:manage`.
      responses:
        '200': *providerSettings
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}

  /api/consumers/{id}/breaker/reset:
    parameters:
      - $ref: '#/components/parameters/ConsumerId'
    post:
      tags: [Consumers]
      operationId: resetAccount
      summary: Reset an account's breaker
      description: |
        Ends a hold of the consumer's account, and closes its breaker on every replica. Needs `consumers:manage`. A
        reset of the whole provider does not end an account's hold.
      responses:
        '200': *providerSettings
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}

  /api/admin/duplicates:
    get:
      tags: [Admin]
      operationId: listDuplicates
      summary: List domains that are held twice
      description: By domain, within and across outside accounts, as of their last syncs. Needs `consumers:manage`.
      parameters:
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/PerPage'
      responses:
        '200':
          description: A page of domains.
          headers: *headers
          content:
            application/json:
              schema:
                type: object
                required: [data]
                properties:
                  data: {type: array, items: {$ref: '#/components/schemas/Duplicate'}}
                  meta: {$ref: '#/components/schemas/CursorMeta'}
              example: {data: [], meta: {next_cursor: null, per_page: 100}}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}

  /api/admin/breakers:
    get:
      tags: [Admin]
      operationId: listBreakers
      summary: List breakers
      description: Each outside provider's breakers, as the replica that answers sees them. Needs `consumers:manage`.
      responses:
        '200':
          description: One entry for each outside provider.
          headers: *headers
          content:
            application/json:
              schema:
                type: object
                required: [data]
                properties:
                  data: {type: array, items: {$ref: '#/components/schemas/Breaker'}}
              example:
                data:
                  - provider: statamic
                    state: closed
                    accounts:
                      - {account: 'statamic:5f1c9a7e3b2d8c40a6d4e8f2071b9c35', state: open, consumer_ids: [con_7h2n5r8t4w6y9a1e]}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}

  /api/admin/breakers/{provider}/hold:
    parameters:
      - $ref: '#/components/parameters/Provider'
    post:
      tags: [Admin]
      operationId: holdBreaker
      summary: Hold a breaker open
      description: |
        Stops all calls to the provider, on every replica and across restarts, until a reset.
        Safe to repeat. Needs `consumers:manage`.
      responses:
        '200':
          description: The provider's breakers.
          headers: *headers
          content:
            application/json:
              schema:
                type: object
                required: [data]
                properties:
                  data: {$ref: '#/components/schemas/Breaker'}
              example:
                data: {provider: statamic, state: held, accounts: []}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}

  /api/admin/breakers/{provider}/reset:
    parameters:
      - $ref: '#/components/parameters/Provider'
    post:
      tags: [Admin]
      operationId: resetBreaker
      summary: Reset breakers
      description: |
        Ends a hold, and closes the provider's breaker and those of its accounts, on every replica.
        Safe to repeat. Needs `consumers:manage`.
      responses:
        '200':
          description: The provider's breakers.
          headers: *headers
          content:
            application/json:
              schema:
                type: object
                required: [data]
                properties:
                  data: {$ref: '#/components/schemas/Breaker'}
              example:
                data: {provider: statamic, state: closed, accounts: []}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}

  /api/admin/signing-keys/rotate:
    post:
      tags: [Admin]
      operationId: rotateSigningKey
      summary: Rotate every consumer's signing key
      description: |
        Does what `/api/consumers/{id}/signing-keys/rotate` does, for every consumer that has keys. If one rotation is
        refused, none is made. Needs `consumers:manage`.
      parameters:
        - $ref: '#/components/parameters/ForceLockOut'
      responses:
        '200':
          description: The public keys of the caller's own consumer.
          headers: *headers
          content:
            application/json:
              schema:
                type: object
                required: [data]
                properties:
                  data: {$ref: '#/components/schemas/KeySet'}
              example: {data: *keySet}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '409': {$ref: '#/components/responses/SigningKeyConflict'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/RateLimited'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}

  /healthz:
    get:
      tags: [Service]
      operationId: getHealth
      summary: Check liveness
      description: Succeeds while the process runs, whatever the state of Postgres and Redis.
      security: []
      responses:
        '200':
          description: The process is alive.
          headers: &publicHeaders
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
          content:
            application/json:
              schema:
                type: object
                required: [data]
                properties:
                  data:
                    type: object
                    required: [status]
                    properties:
                      status: {type: string, description: Always `ok`.}
              example: {data: {status: ok}}
        '4XX': {$ref: '#/components/responses/Problem'}
        default: {$ref: '#/components/responses/Problem'}

  /readyz:
    get:
      tags: [Service]
      operationId: getReadiness
      summary: Check readiness
      description: Stays 200 while anything can be served. It is a 503 when nothing can, or the replica is draining.
      security: []
      responses:
        '200':
          description: The replica takes requests.
          headers: *publicHeaders
          content:
            application/json:
              schema:
                type: object
                required: [data]
                properties:
                  data:
                    type: object
                    required: [status, postgres, redis]
                    properties:
                      status: {type: string, description: '`ok`, or `degraded` when a store is not `up`.'}
                      postgres: {type: string, description: '`up`, `down`, `read_only` if the URL leads to a standby, or `stalled` while commits wait for a synchronous standby that is gone. Reads and validation work in the last two.'}
                      standby: {type: string, description: '`up`, `down`, or `lagging` when it is over `STANDBY_MAX_LAG` behind and would not be used. Absent without a standby.'}
                      redis: {type: string, description: '`up`, `down`, `full` (out of memory), `read_only` or `cluster` (which is not supported). In any state but `up`, the replica does without Redis and logs why.'}
              example: {data: {status: degraded, postgres: up, redis: down}}
        '4XX': {$ref: '#/components/responses/Problem'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/Problem'}

  /openapi.yaml:
    get:
      tags: [Service]
      operationId: getSpec
      summary: Get the OpenAPI file
      description: For client generators and API tools.
      security: []
      responses:
        '200':
          description: The description of this API.
          headers: *publicHeaders
          content:
            application/yaml:
              schema: {type: string}
              example: 'openapi: 3.0.3'
        '4XX': {$ref: '#/components/responses/Problem'}
        default: {$ref: '#/components/responses/Problem'}

  /docs:
    get:
      tags: [Service]
      operationId: getDocs
      summary: Read the reference
      description: The OpenAPI file in Swagger UI, where calls can be tried. It loads nothing from another host.
      security: []
      responses:
        '200':
          description: The reference page.
          headers: *publicHeaders
          content:
            text/html:
              schema: {type: string}
              example: <!DOCTYPE html>
        '4XX': {$ref: '#/components/responses/Problem'}
        default: {$ref: '#/components/responses/Problem'}

components:
  securitySchemes:
    bearer:
      type: http
      scheme: bearer
      description: A consumer's token. `keyward consumer create` makes the first.

  parameters:
    License:
      name: license
      in: path
      required: true
      description: The license's id, or its key, percent-encoded. Prefer the id, since URLs end up in logs.
      schema: {type: string}
      example: YOUR_LICENSE_ID
    ConsumerId:
      name: id
      in: path
      required: true
      description: The consumer's id.
      schema: {type: string}
      example: con_7h2n5r8t4w6y9a1e
    ForceLockOut:
      name: force
      in: query
      description: Go ahead although builds will be locked out.
      schema: {type: boolean, default: false}
    OperationId:
      name: id
      in: path
      required: true
      description: The operation's id.
      schema: {type: string}
      example: op_5m8q2t6w9z3c7f1h
    Provider:
      name: provider
      in: path
      required: true
      description: The name of an outside provider.
      schema: {type: string}
      example: statamic
    WebhookId:
      name: webhook_id
      in: path
      required: true
      description: The webhook's id.
      schema: {type: string}
      example: whk_2d5g8k1n4q7t3w6z
    EventType:
      name: type
      in: query
      description: Only events of this type. An unknown one is a 422.
      schema: {type: string}
    SubjectId:
      name: subject_id
      in: query
      description: Only events about the license, operation, consumer, token or webhook with this id.
      schema: {type: string}
    OperationStatus:
      name: status
      in: query
      description: Only operations with this status. `unresolved` is `pending` and `needs_review` together.
      schema: {type: string}
    IdempotencyKey:
      name: Idempotency-Key
      in: header
      description: |
        1 to 255 characters, quoted or not, that name this write, such as `order-1042`. For 72 hours after a success,
        the same request gets the same answer. A failure that changed nothing frees the key.

        A key belongs to one consumer. It does not expire while its operation is unresolved, but a 202 replays for 72
        hours. A 202 replays however its operation ended, so use a new key after `failed` or `canceled`.
      schema: {type: string}
    Prefer:
      name: Prefer
      in: header
      description: |
        With `respond-async`, a create at an outside provider is queued and answered with 202. So is a change or a
        delete that cannot reach it.

        A queued write is tried for 24 hours. A consumer may have 10,000 unresolved, and then gets 429.

        Queued writes to one license run in the order in which they came. A create follows the writes that free its
        domain, or a place under its cap. Requests that overlap have no order.

        While a write to a license is queued, another without this header is a 409 `operation_pending`, unless it
        changes only tags.
      schema: {type: string}
    IfMatch:
      name: If-Match
      in: header
      description: The `ETag` that it was read with. If it has changed since, the answer is a 412 and nothing is written.
      schema: {type: string}
    Cursor:
      name: cursor
      in: query
      description: The `meta.next_cursor` of the page before. Anything else is a 422.
      schema: {type: string}
    Page:
      name: page
      in: query
      description: The page number, from 1.
      schema: {type: integer, default: 1}
    PerPage:
      name: per_page
      in: query
      description: The page size, clamped to between 1 and 500.
      schema: {type: integer, default: 100}
    CacheControl:
      name: Cache-Control
      in: header
      description: With `no-cache` the answer is freshly fetched from the provider, or is an error.
      schema: {type: string}

  headers:
    Version:
      description: 'On a single license, plan or consumer, its version, for `If-Match`.'
      schema: {type: string}
    AllowOrigin:
      description: Always `*`.
      required: true
      schema: {type: string}
    RequestId:
      description: A UUID that finds this request in the request log.
      required: true
      schema: {type: string, format: uuid}
    RateLimitLimit:
      description: The requests that the consumer may make in a minute.
      schema: {type: integer}
    RateLimitRemaining:
      description: How many of them are left.
      schema: {type: integer}
    RateLimitReset:
      description: Seconds until the whole allowance is back.
      schema: {type: integer}
    RetryAfter:
      description: Seconds to wait before trying again, rounded up.
      required: true
      schema: {type: integer}
    Location:
      description: The path of what was created.
      required: true
      schema: {type: string}
    IdempotentReplayed:
      description: '`true` if this is the stored answer to an earlier request with the same key.'
      schema: {type: string}
    PreferenceApplied:
      description: Always `respond-async`.
      required: true
      schema: {type: string}
    ETag:
      description: Send it as `If-None-Match` to skip a page that has not changed.
      required: true
      schema: {type: string}
    CacheStatus:
      description: |
        What the cache did, as in RFC 9211. From outside providers only. A stale list has `keyward; hit; detail=stale`.
      schema: {type: string}

  schemas:
    Name:
      type: string
      description: 1 to 255 characters once trimmed, in any script, without control characters.
    Ability:
      type: string
      description: '`licenses:read`, `licenses:write`, `licenses:delete` or `consumers:manage`.'
    License:
      type: object
      description: |
        Every license has the required fields, `reference`, `metadata` and `email`. Keygen's also have `status`,
        `expires_at`, `waiting_term`, `max_activations`, `plan` and `effective.max_activations`. Only the built-in provider has the rest.
      required: &licenseRequired [id, key, name, domains, created_at]
      properties: &licenseProperties
        id: {type: string, pattern: '^lic_', description: "Names the license without giving away its key. At Statamic it is a hash of the key. At Keygen it is `lic_` and Keygen's id without hyphens."}
        key: {type: string, description: What the licensee is given. Treat it as a secret.}
        name: {type: string}
        domains:
          type: array
          description: The first is production. A license made at the provider by hand may have none, and at Keygen the list is always empty.
          items: {type: string}
        created_at: {type: string, format: date-time}
        status: {type: string, description: '`active`, `suspended` or `expired`. A suspension outranks an expiry.'}
        expires_at: &expiresAt {type: string, format: date-time, nullable: true, description: 'Null is never, unless the license has a `waiting_term`.'}
        waiting_term: {type: string, description: 'Present only while the term has not started: how long it will last, such as `P14D`.'}
        max_activations: &maxActivations
          type: integer
          minimum: 1
          nullable: true
          description: The number of seats, or null if no activation is needed. Seats past a lowered limit stop validating, newest first.
        entitlements: {$ref: '#/components/schemas/Entitlements'}
        reference: &reference {type: string, nullable: true, description: The vendor's own customer or order id.}
        metadata: &metadata
          type: object
          nullable: true
          additionalProperties: true
          description: |
            The vendor's private object, of at most 16 KiB and 32 levels of nesting. Licensees never see it. The object
            itself is the first level. Stored metadata that is deeper stays until it is replaced, so leave it out of a
            change to other fields.
        plan: &planCode {type: string, nullable: true, description: The code of its plan.}
        email: &email {type: string, nullable: true, description: The customer's address. Licensees never see it.}
        grace: {$ref: '#/components/schemas/Period'}
        grace_until: &graceUntil {type: string, format: date-time, nullable: true, description: '`expires_at` plus `grace`.'}
        in_grace: &inGrace {type: boolean, description: It is past `expires_at` and still valid.}
        updates_until: &updatesUntil {type: string, format: date-time, nullable: true, description: Later releases are not covered. Null covers all.}
        meters: {$ref: '#/components/schemas/Meters'}
        unlimited_activations: {type: boolean, description: 'It has no limit on seats and needs no activation, whatever its plan has.'}
        effective:
          type: object
          description: |
            What holds for the license, which is its own values over its plan's. Entitlements and meters are overlaid
            name by name.
          required: [max_activations]
          properties:
            product: &product {type: string, nullable: true, description: The product that the plan is for.}
            entitlements: {$ref: '#/components/schemas/Entitlements'}
            max_activations: *maxActivations
            meters: {$ref: '#/components/schemas/Meters'}
    LicenseFields:
      type: object
      description: |
        The built-in provider takes every field. Statamic takes `name` and the domains. Keygen takes `name`,
        `expires_at` and `max_activations`, and a create needs `plan`, which is a policy's id.

        An outside provider's license also takes `reference`, `metadata` and `email`, as tags. Keyward stores them for
        the consumer that wrote them, and never sends them on.

        A built-in license needs no plan. A field that is left out takes the plan's value, or else sets no limit. A time needs
        its zone, as in RFC 3339 or `+0000`.
      properties:
        name: {$ref: '#/components/schemas/Name'}
        domain: {type: string, description: Short for `domains` with one entry. Do not send both.}
        domains:
          type: array
          maxItems: 50
          description: |
            At most 50, which are normalised. The first is production and the rest are for testing. A Statamic site
            needs one.

            Each covers its subdomains, so `www.example.com` does not cover `example.com`. A license without domains is
            good on any.
          items: {type: string}
        expires_at: *expiresAt
        max_activations: *maxActivations
        entitlements: {$ref: '#/components/schemas/Entitlements'}
        reference: *reference
        metadata: *metadata
        plan: {type: string, nullable: true, description: A plan's id or code.}
        email: *email
        grace: {$ref: '#/components/schemas/Period'}
        updates_until: *updatesUntil
        meters: {$ref: '#/components/schemas/Meters'}
        unlimited_activations:
          type: boolean
          description: |
            Lifts the plan's limit on seats, which a null `max_activations` would follow. Sending `max_activations`
            without it ends that. On a plan, a `max_activations` of 2147483647 is stored as this.
    Period:
      type: string
      nullable: true
      description: An ISO 8601 period in whole numbers, such as `P1Y`, `P14D` or `PT10M`, of at most 100 years.
    Meters:
      type: object
      nullable: true
      description: At most 50 allowances, by name.
      additionalProperties:
        type: object
        required: [limit]
        properties:
          limit: {type: integer, minimum: 0}
          resets: {type: string, description: '`never` (the default), `day`, `month`, or `billing_day` for monthly on the license''s billing day, in UTC. On a license, the default is its plan''s.'}
    Reading:
      type: object
      required: [used, limit, resets_at]
      properties:
        used: {type: integer}
        limit: {type: integer}
        resets_at: {type: string, format: date-time, nullable: true}
    PlanFields:
      type: object
      description: A license gets its dates and grace when it joins the plan, and follows the rest live.
      properties:
        code: {type: string, description: '1 to 64 ASCII letters, digits, dots, hyphens and underscores. Unique for the consumer, in any case.'}
        name: {$ref: '#/components/schemas/Name'}
        product: *product
        duration: {$ref: '#/components/schemas/Period'}
        starts:
          type: string
          description: |
            `duration` and `updates` count from `issue` (the default) or `first_activation`.

            Until any activation starts them, the verdict is `not_activated`, and a renewal is a 422.
        grace: {$ref: '#/components/schemas/Period'}
        updates: {$ref: '#/components/schemas/Period'}
        entitlements: {$ref: '#/components/schemas/Entitlements'}
        max_activations: *maxActivations
        seat_lease: {$ref: '#/components/schemas/Period'}
        seat_by:
          type: string
          description: |
            `fingerprint` (the default), or `domain` for a seat for each site. A site is the host without a leading
            `www.`.

            A license that moves to the other kind has its seats freed. If the plan itself changes, they give way as
            installations activate again.
        free_hosts:
          type: array
          maxItems: 50
          description: |
            Hosts that are valid without a seat, whatever the license's domains. Each is a host, an address range such
            as `192.168.0.0/16`, or a pattern in which `*` stands for any text.

            A pattern of digits, such as `192.168.*`, matches only addresses, and any other only names. One that ends in
            `*` matches only subdomains: `staging.*` frees `staging.example.com`, and not `staging.com`.
          items: {type: string}
        meters: {$ref: '#/components/schemas/Meters'}
        trial: {type: boolean, description: Shipped software may start it by itself.}
        certificate_life: {$ref: '#/components/schemas/Period'}
        self_service: {type: boolean, description: 'Its customers may free their seats and download certificates at `/portal/{consumer}`.'}
        stripe_prices:
          type: array
          maxItems: 100
          description: The ids of the Stripe prices whose subscriptions get this plan. A price belongs to one plan.
          items: {type: string}
    Plan:
      description: A policy of Keygen has only the required fields, `duration`, `starts` and `max_activations`.
      allOf:
        - type: object
          required: [id, code, name, created_at]
          properties:
            id: {type: string, description: "Starts with `pln_`. At Keygen it is the policy's id, and so is `code`."}
            created_at: {type: string, format: date-time}
        - $ref: '#/components/schemas/PlanFields'
    StripeEndpoint:
      type: object
      required: [path, events, livemode, updated_at, last_event_at]
      properties:
        path: {type: string, description: 'The endpoint''s address at Stripe is this server''s, followed by this path.'}
        events: {type: array, items: {type: string}, description: The types of event to select at Stripe.}
        livemode: {type: boolean}
        updated_at: {type: string, format: date-time}
        last_event_at: {type: string, format: date-time, nullable: true, description: Null until an event has come since `updated_at`.}
    KeptEvent:
      type: object
      required: [id, type, object_id, livemode, reference, email, prices, reason, received_at]
      properties:
        id: {type: string, description: Stripe's id of the event.}
        type: {type: string}
        object_id: {type: string, description: 'Stripe''s id of the invoice, Checkout or other object.'}
        livemode: {type: boolean}
        reference: {type: string, nullable: true, description: That of the license that the event is for.}
        email: {type: string, nullable: true}
        prices: {type: array, items: {type: string}, description: Those that a subscription's invoice bills.}
        reason: {type: string, description: 'Why the last try failed, for people.'}
        received_at: {type: string, format: date-time}
    Payment:
      type: object
      description: The fields from `plan` on are null unless the payment has a license.
      required: [id, state, received_at, reference, renews, plan, email, name, paid_until, paid_at, quantity]
      properties:
        id: {type: string}
        state: {type: string, description: '`paid` or `dispute_won`, which count, or `disputed` or `refunded`, which do not.'}
        received_at: {type: string, format: date-time, nullable: true, description: Null if only its refund has arrived.}
        reference: {type: string, nullable: true}
        renews: {type: boolean, description: Whether it said that its subscription would pay again.}
        plan: {type: string, nullable: true, description: The code that the plan had then.}
        email: {type: string, nullable: true}
        name: {type: string, nullable: true}
        paid_until: {type: string, format: date-time, nullable: true}
        paid_at: {type: string, format: date-time, nullable: true}
        quantity: {type: integer, nullable: true}
    ImportFields:
      type: object
      description: |
        For a license that comes from another service. Built-in provider only. Only a create takes these fields. A
        plan's dates count from `created_at`.
      properties:
        key: {type: string, description: '6 to 2,048 visible ASCII characters, not starting with `lic_`. It is unique for the consumer. A create also refuses a key that differs from another only in case or hyphens.'}
        created_at: {type: string, format: date-time}
        suspended: {type: boolean}
    ImportedLicense:
      description: |
        Without a name, it gets its email, or else its reference, or else `Imported license`. A row of an export, which
        has `type` and `id`, may have `metadata` of any depth. Its `key` may be any text of up to 32 KiB: a key that a create
        would refuse is stored as its digest, and still validates.
      allOf:
        - $ref: '#/components/schemas/LicenseFields'
        - $ref: '#/components/schemas/ImportFields'
        - type: object
          required: [key]
          properties:
            key: {type: string}
            caveats: {type: array, items: {type: string}, description: The codes of an export's caveats. They are not stored.}
            activations:
              type: array
              items:
                allOf:
                  - $ref: '#/components/schemas/Seat'
                  - type: object
                    properties:
                      created_at: {type: string, format: date-time}
                      last_seen_at: {type: string, format: date-time, nullable: true}
                      short_certificates: {type: boolean, description: Its certificates last a day at most.}
            billing_day: {type: integer, minimum: 1, maximum: 31, description: 'For an expiry on a month''s last day, the day that it stands for. By default, that of `created_at` if it is later.'}
            outstanding_certificates:
              type: object
              required: [count, until]
              properties:
                count: {type: integer, minimum: 1}
                until: {type: string, format: date-time, description: When the last of them ends.}
            readings:
              type: object
              description: What each meter has used, by name.
              additionalProperties:
                type: object
                properties:
                  used: {type: integer, minimum: 0}
                  top_up: {type: integer, minimum: 0}
                  since: {type: string, format: date-time, description: When that count began.}
            unstarted:
              type: object
              description: The periods that will count from the first activation.
              properties:
                duration: &waitingPeriod
                  type: string
                  description: A Period, or `plan` for the period of the row's plan. The row fails if the plan has none.
                updates: *waitingPeriod
            activated: {type: boolean, description: The license has been activated. The row fails if its term would wait for a first activation.}
            renews: {type: boolean, description: 'Whether a subscription will renew it, so that it needs no reminder.'}
            unpaid: {type: boolean, description: 'The license is `suspended` because no payment stands, and a new payment reinstates it.'}
            trial_of: {type: string, description: The installation whose trial it is.}
            duration:
              description: Gives the expiry as a period from `created_at`, which it needs. It goes with no other expiry.
              allOf: [{$ref: '#/components/schemas/Period'}]
            continued: {type: boolean, description: 'The row only adds missing `activations`, to the license with its `key` and `created_at`.'}
    ImportedHistory:
      type: object
      description: |
        Up to 100 entries of what outlives a license. The row adds those that are missing, is reported as `existing`, and
        is not counted. It comes after the licenses that it names.
      required: [type]
      properties:
        type: {type: string, description: '`history`.'}
        retired_keys:
          type: array
          description: |
            Keys that were rotated or deleted. If a stored license still has such a key, the row fails and names that
            license, unless `revive` or `revived` is set, or the same call has the license. Its other entries are stored.
          items:
            type: object
            required: [hash]
            properties:
              hash: {type: string, description: 'The SHA-256 of the key, in lower-case hex. The key is first put in upper case, without hyphens, or in five groups of five if it has the generated form.'}
              license_key: {type: string, description: 'The key that its license has now, unless that was deleted.'}
              revived: {type: boolean, description: The same file has this key as a license again.}
        used_trials:
          type: array
          items:
            type: object
            required: [fingerprint]
            properties:
              product: {type: string}
              fingerprint: {type: string}
              license_key: {type: string, description: 'The trial''s key, unless it was converted or deleted.'}
        payments:
          type: array
          description: Payments as an export writes them. With `update`, a stored payment also takes a later state from here.
          items:
            type: object
            required: [id, state]
            properties:
              id: {type: string}
              state: {type: string}
              same_as: {type: string, description: The payment for which this id is another name.}
              received_at: {type: string, format: date-time}
              reference: {type: string}
              renews: {type: boolean}
              purchase: {type: object, additionalProperties: true, description: 'What it bought, with the plan''s terms of that time.'}
              license_key: {type: string, description: The key of its license. It goes together with `purchase`.}
    ImportReport:
      type: object
      description: The counts are of licenses. A dry run reports what would have happened.
      required: [dry_run, created, existing, differs, updated, skipped, failed, plans, licenses]
      properties:
        dry_run: {type: boolean}
        created: {type: integer}
        existing: {type: integer}
        differs: {type: integer}
        updated: {type: integer}
        skipped: {type: integer}
        failed: {type: integer}
        plans: {type: array, items: {$ref: '#/components/schemas/ImportRow'}}
        licenses: {type: array, items: {$ref: '#/components/schemas/ImportRow'}}
    ImportRow:
      type: object
      required: [outcome]
      properties:
        outcome: {type: string, description: '`created`, `existing`, `differs`, `updated`, `skipped` or `failed`.'}
        id: {type: string, description: 'Absent if the row failed, or if a dry run would have created it. For a rotated key, the license that had it.'}
        fields: {type: array, items: {type: string}, description: 'With `differs` and `updated`, the fields that differ.'}
        reason: {type: string, description: 'With `skipped`, `rotated`, or `deleted` if the license is gone.'}
        preview:
          type: object
          description: In a dry run, the license as it would be created or updated.
          required: [name, key_end, status, expires_at, max_activations]
          properties:
            name: {type: string}
            key_end: {type: string, description: The key's last characters.}
            status: {type: string}
            plan: {type: string}
            expires_at: {type: string, format: date-time, nullable: true, description: 'Null is never, unless there is a `waiting_term`.'}
            waiting_term: {type: string, description: The period that the first activation starts.}
            max_activations: {type: integer, nullable: true, description: 'The limit that holds, which may be the plan''s.'}
        error:
          type: object
          required: [code, detail]
          properties:
            code: {type: string, description: As in a problem.}
            detail: {type: string}
            errors: {type: object, additionalProperties: {type: array, items: {type: string}}}
    Entitlements:
      type: object
      nullable: true
      additionalProperties: true
      description: |
        At most 200 booleans, numbers and strings that are not empty, by name. An entitlement is granted unless it is missing or `false`.
        The value `0` counts as granted.
    Credential:
      type: object
      required: [consumer, key]
      properties:
        consumer: {type: string, description: 'The vendor''s consumer id, which is the `id` in `GET /api/me`. Build it into the software.'}
        key:
          type: string
          description: |
            The license's key. Wherever a key or an id is taken, Keyward first undoes what mail does to it. It drops
            spaces, line ends and invisible characters, and reads any dash as `-` and full-width letters as ASCII.

            If no key matches that form exactly, it ignores case and hyphens. In a generated key it also reads 0, 1 and
            8 as O, I and B. Two imported keys that differ only in such ways each match only as they are spelled.
    Question:
      allOf:
        - $ref: '#/components/schemas/Credential'
        - type: object
          properties:
            domain: {type: string, description: Where the software runs. A licensed domain covers its subdomains.}
            fingerprint: {type: string, description: The installation that asks.}
            product: {type: string, description: 'The product that asks. The license''s plan must be for it.'}
            released_at: {type: string, format: date-time, description: The build's date. It must not be after `updates_until`.}
            entitlements: {type: array, items: {type: string}, description: Names that must all be granted.}
    Verdict:
      type: object
      required: [valid, code, license_id, status, expires_at, entitlements]
      properties:
        valid: {type: boolean}
        code:
          type: string
          description: |
            The first of these that applies:

            - `not_found`: the consumer has no such key, or uses an outside provider.
            - `product_mismatch`: `product` is sent, and the license is not on a plan for it.
            - `suspended`: the license is suspended.
            - `expired`: `expires_at` and any grace have passed.
            - `version_not_covered`: `released_at` is after `updates_until`.
            - `domain_mismatch`: the license has domains, and `domain` is missing or not covered.
            - `not_activated`: the license waits for its first activation, or has a seat limit and no seat for the installation.
            - `entitlement_missing`: a name in `entitlements` is not granted.
            - `valid`: none of the above.
        license_id: {type: string, nullable: true, description: Null with `not_found`.}
        status: {type: string, nullable: true, description: Null with `not_found`.}
        expires_at: *expiresAt
        entitlements: {$ref: '#/components/schemas/Entitlements'}
        in_grace: *inGrace
        grace_until: *graceUntil
        plan: *planCode
        product: *product
        updates_until: *updatesUntil
        seats: &seats
          type: object
          nullable: true
          required: [used, limit]
          properties:
            used: {type: integer}
            limit: {type: integer, nullable: true}
        meters: &readings {type: object, additionalProperties: {$ref: '#/components/schemas/Reading'}}
    Trial:
      allOf:
        - $ref: '#/components/schemas/Verdict'
        - type: object
          required: [key]
          properties:
            key: {type: string}
    ActivationAnswer:
      allOf:
        - $ref: '#/components/schemas/Activation'
        - type: object
          properties:
            plan: *planCode
            product: *product
            updates_until: *updatesUntil
            seats: *seats
            meters: *readings
    Seat:
      type: object
      properties:
        fingerprint: {type: string, nullable: true, description: '1 to 4,096 characters that identify the installation. One of more than 255 is stored and listed as its digest. Required, except where seats go by domain: there it is the site. A UUID may be in any case, with or without braces.'}
        domain: {type: string, nullable: true, description: Where it runs.}
        label: {type: string, nullable: true, description: A name for people.}
    Activation:
      allOf:
        - type: object
          required: [id, license_id, domain, label, created_at]
          properties:
            id: {type: string, nullable: true, pattern: '^act_', description: 'Null for a free host, which takes no seat.'}
            license_id: {type: string}
            last_seen_at: {type: string, format: date-time, nullable: true, description: Null unless the seat floats.}
            expires_at: {type: string, format: date-time, nullable: true, description: When a floating seat lapses.}
            created_at: {type: string, format: date-time}
        - $ref: '#/components/schemas/Seat'
    Certificate:
      type: object
      required: [certificate, expires_at]
      properties:
        certificate:
          type: string
          description: |
            A JWT signed with EdDSA, whose `kid` names a public key. Its claims are `iss` (`keyward`), `aud` (the
            consumer's id), `sub` (the license's id), `iat`, `exp`, `key_sha256`, `domains`, `entitlements` and
            `fingerprint`, and where they apply `site`, `plan`, `product`, `expires_at`, `updates_until`, `grace_until`,
            `in_grace`, `meters` (as in a verdict) and `stale` (the standby answered). Always check `aud`, since
            consumers from before an upgrade may share a key.

            `iat` is five minutes early, for slow clocks. `nonce` repeats the request's, and `seat_lease` is in seconds.
            The license's dates are RFC 3339.
        expires_at: {type: string, format: date-time}
    KeySet:
      type: object
      required: [keys]
      properties:
        meta: {$ref: '#/components/schemas/Freshness'}
        keys:
          type: array
          description: The current key is first.
          items:
            type: object
            required: [kid, kty, crv, alg, use, x]
            properties:
              kid: {type: string}
              kty: {type: string, description: Always `OKP`.}
              crv: {type: string, description: Always `Ed25519`.}
              alg: {type: string, description: Always `EdDSA`.}
              use: {type: string, description: Always `sig`.}
              x: {type: string, description: 'The public key, in base64url.'}
    Operation:
      type: object
      required: [id, kind, status, domain, idempotency_key, license_id, license, error, created_at, finished_at]
      properties:
        id: {type: string, pattern: '^op_'}
        kind: {type: string, description: '`create`, `update` or `delete`. A renewal, a suspension and a reinstatement are updates.'}
        status: {type: string, description: '`pending`, `succeeded`, `failed`, `canceled`, or `needs_review` by an admin.'}
        name: {type: string, nullable: true, description: 'The name that the license is to have, or had. Null if Keyward has not read it.'}
        domain: {type: string, nullable: true, description: 'The production domain that the license is to have, or had. Null at a provider without domains.'}
        idempotency_key: {type: string, nullable: true}
        license_id: {type: string, nullable: true, description: Null for a create until it succeeds.}
        license:
          type: object # OpenAPI 3.0 cannot make a $ref nullable
          required: *licenseRequired
          properties: *licenseProperties
          nullable: true
          description: The result of a create or an update that succeeded.
        error:
          type: object
          nullable: true
          description: Why it failed or needs review. An admin also sees why a pending one waits.
          required: [code, detail]
          properties:
            code: {type: string, description: As in a problem.}
            detail: {type: string}
            errors: {type: object, additionalProperties: {type: array, items: {type: string}}}
            license_id: {type: string, description: 'With `domain_taken`, the license that has the domain.'}
        created_at: {type: string, format: date-time}
        finished_at: {type: string, format: date-time, nullable: true}
    AdminOperation:
      allOf:
        - $ref: '#/components/schemas/Operation'
        - type: object
          required: [consumer_id, state]
          properties:
            consumer_id: {type: string, nullable: true, description: Null once the consumer is deleted.}
            state: {type: string, description: 'The status, with `pending` split into `queued`, `checking`, `sent` and `unknown`.'}
    Consumer:
      type: object
      required: [id, name, provider, abilities, rate_limit_per_minute, active, created_at, updated_at]
      properties:
        id: {type: string, pattern: '^con_'}
        name: {type: string, description: Unique among consumers.}
        provider:
          type: object
          required: [name]
          properties:
            name: {type: string, description: '`local`, `statamic` or `keygen`.'}
            account: {type: string, description: Only for a provider that needs one.}
        abilities:
          type: array
          description: What its tokens may do, unless they name abilities of their own.
          items: {$ref: '#/components/schemas/Ability'}
        rate_limit_per_minute: {type: integer}
        max_licenses: &maxLicenses
          type: integer
          minimum: 0
          nullable: true
          description: |
            The most licenses that its creates may take an outside account to. Null is no cap.

            It counts every license in the account, and the unresolved creates that were sent or are ahead in the queue. It
            binds only this consumer, so give one to each consumer of a shared account. A queued create that meets it
            fails.

            `consumer.cap_reached` is recorded once, and again only after a place has come free or the cap has changed.
        mail_from: &mailFrom
          type: string
          nullable: true
          description: >-
            The sender of its mail to customers, such as `Acme <licenses@example.com>`. With null it sends none. Built-in
            provider only.
        active: {type: boolean, description: An inactive consumer's tokens are refused.}
        created_at: {type: string, format: date-time}
        updated_at: {type: string, format: date-time}
    ConsumerFields:
      type: object
      properties:
        name: {$ref: '#/components/schemas/Name'}
        provider:
          type: object
          properties:
            name: {type: string, description: '`local`, `statamic` or `keygen`. Left out, the provider stays.'}
            account:
              type: string
              description: |
                The account's id or slug. Keygen requires it, and the other providers refuse it.

                While the provider stays, a change may give only `token` or only `account`, and keeps the other. Another
                `account` is 409 `consumer_in_use` while the consumer has unresolved operations.
            token:
              type: string
              description: |
                The outside account's API token. It is stored encrypted and never shown.

                Replacing it keeps the tags and the cap. It keeps the account's settings too, unless others already use
                the new token.

                A write that is not yet sent never goes to the old account: it is a 409 `operation_pending`, or runs
                under the new token if it is queued. A write whose outcome is unknown needs review.
        abilities:
          type: array
          description: >-
            The default for tokens that name none, which follow any change. An ability that a change
            removes is also taken from the tokens that name it. They keep their other abilities.
          items: {$ref: '#/components/schemas/Ability'}
        rate_limit_per_minute: {type: integer, minimum: 1, maximum: 100000000, description: 'From 1 to 100,000,000.'}
        max_licenses: *maxLicenses
        mail_from: *mailFrom
    Token:
      type: object
      required: [id, name, abilities, expires_at, last_used_at, created_at]
      properties:
        id: {type: string, pattern: '^tok_'}
        name: {type: string}
        abilities: {type: array, items: {$ref: '#/components/schemas/Ability'}}
        expires_at: {type: string, format: date-time, nullable: true, description: Null is never.}
        last_used_at: {type: string, format: date-time, nullable: true, description: Null until its first use.}
        created_at: {type: string, format: date-time}
    Secret:
      type: object
      required: [token]
      properties:
        token: {type: string, description: The bearer token. It is shown this once.}
    Event:
      type: object
      required: [id, type, subject_id, actor, data, created_at]
      properties:
        id: {type: string, pattern: '^evt_'}
        type:
          type: string
          description: >-
            `license.` with `created`, `updated`, `deleted`, `suspended`, `reinstated`, `rotated`, `activated`,
            `deactivated`, `renewed`, `expiring`, `expired`, `meter_exhausted`, `revealed`, `mail_queued`, `imported`, `appeared`, `changed` or
            `vanished`; `mail_text.updated`; `payment.` with `received`, `refunded`, `disputed` or `dispute_won`; `plan.` with `created`, `updated` or
            `deleted`; `operation.` with `failed`, `needs_review` or `canceled`; `consumer.` with `created`,
            `updated`, `deleted`, `exported` or `cap_reached`; `token.` with `created` or `revoked`; `webhook.` with `created`, `disabled`,
            `enabled` or `deleted`; `stripe.` with `configured`, `removed`, `event_kept` or `event_dismissed`;
            `breaker.` with `opened`, `closed`, `held` or `reset`; or `signing_key.` with `rotated` or `withdrawn`.
        consumer_id:
          type: string
          description: |
            Whose trail it is in. Breaker events belong to the service and have none, except for the
            hold or reset of a consumer's account.

            `breaker.opened` and `breaker.closed` are written just after the change, and are lost if the replica is
            killed first. Each replica records its own `breaker.closed`.
        subject_id: {type: string, description: 'The id of what changed. It is the license for a seat or a payment, the provider or account for a breaker, and the retired or withdrawn key for a signing key.'}
        actor:
          type: object
          required: [type]
          properties:
            type:
              type: string
              description: |
                Who acted:

                - `token`: a token's holder. A queued or reconciled write keeps the actor who asked for it.
                - `licensee`: the holder of a license key, or software that starts a trial.
                - `command`: `keyward consumer create` or `keyward token create`.
                - `provider`: someone at an outside provider.
                - `other_consumer`: another consumer of a shared account. The event has no tag, token or operation of
                  that consumer.
                - `stripe`: an event from the vendor's Stripe account.
                - `system`: Keyward itself.
            consumer_id: {type: string, description: The token's owner.}
            consumer_name: {type: string, description: As it was then.}
            token_id: {type: string}
            token_name: {type: string, description: As it was then.}
            request_id: {type: string, format: uuid}
        data:
          type: object
          description: |
            Only the fields that suit the type are present, and empty ones are left out. A write to a `local` license or
            a plan that changes nothing adds no event.

            - A license's event has its `name`, `domains`, `reference`, `email` and `plan`. A seat's has `activation_id`
              and `fingerprint` in place of `domains`.
            - A plan's has `name` and `plan`.
            - An operation's has `kind`, `domains`, `license_id` and `code`.
            - A consumer's has `name`, `provider` and `abilities`, but `cap_reached` has `max_licenses` and
              `operation_id`.
            - A token's has `name`, and `abilities` when it is created.
            - That of a kept Stripe event has the id of its object as `name`, its type as `kind`, `reference` and `reason`.
            - A breaker's has `provider`. An opening adds `cause`, `consumers` and `consumer_count`.
          properties:
            name: {type: string}
            domains: {type: array, items: {type: string}}
            reference: {type: string}
            email: {type: string}
            plan: {type: string, description: The plan's code.}
            expires_at: {type: string, format: date-time, description: 'With `renewed`, `expiring` and `expired`, as are the next two.'}
            grace_until: {type: string, format: date-time}
            updates_until: {type: string, format: date-time}
            metadata: {type: object, additionalProperties: true, description: That of an outside provider's license.}
            max_licenses: {type: integer}
            created: {type: integer, description: 'With `imported`, the licenses that the call added. Its subject is the consumer.'}
            existing: {type: integer, description: 'With `imported`, those that were already there.'}
            differs: {type: integer, description: 'With `imported`, those that differed and were left alone. Absent if 0, as are the next two.'}
            updated: {type: integer}
            skipped: {type: integer}
            failed: {type: integer, description: 'With `imported`, those that were refused.'}
            payment_id: {type: string, description: 'The payment, in its own events and in those of the change that it made to its license.'}
            paid_until: {type: string, format: date-time, description: That of the payment.}
            meter: {type: string, description: The meter that ran out.}
            reason: {type: string, description: 'Why it was suspended, reinstated or kept.'}
            changed: {type: array, items: {type: string}, description: The fields that an update set.}
            before:
              type: object
              additionalProperties: true
              description: |
                The old value of each field that changed, or null if it had none. It never has a secret, and lacks a
                field of an outside license whose old value Keyward never saw. Events from before Keyward recorded
                values have none.

                The fields are those of the PATCH, with a plan as its code. A suspension has `suspended`, and a webhook
                `active`. A consumer may have `provider_settings`, and its `provider` has an `account` id in place of
                the token.

                To undo a change or a renewal, send `before` as a PATCH. A license that rejoins a plan takes that plan's
                dates, so add any that it should keep.

                An outside license's old values are those of Keyward's last write, sync or cached list. A delete that
                finds the site already gone still removes the tags, and records that as `license.updated`.
            after: {type: object, additionalProperties: true, description: The new value of each field that changed.}
            cause: {type: string, description: 'Why a breaker opened: `unreachable` (no connection), `no_answer` (timeouts or broken connections in a row), `failure_rate` or `slow_rate`.'}
            consumers:
              type: array
              maxItems: 100
              description: The consumers whose calls an opened breaker stops, by name.
              items:
                type: object
                required: [id, name]
                properties:
                  id: {type: string}
                  name: {type: string}
            consumer_count: {type: integer, description: How many such consumers there are in all.}
            activation_id: {type: string}
            fingerprint: {type: string}
            operation_id: {type: string, description: The operation that made the change at an outside provider.}
            kind: {type: string, description: 'The kind of the operation that stopped, or the type of a Stripe event.'}
            livemode: {type: boolean, description: With `stripe.configured`.}
            forced: {type: boolean, description: An admin ruled against the evidence.}
            license_id: {type: string, description: 'The license of the operation that stopped. If an admin corrects a create''s ruling, the id that `license.created` gave.'}
            code: {type: string, description: Why the operation stopped.}
            provider: {type: string}
            abilities: {type: array, items: {$ref: '#/components/schemas/Ability'}}
        created_at: {type: string, format: date-time}
    Webhook:
      type: object
      required: [id, url, events, header_names, active, paused_until, token_id, created_at]
      properties:
        id: {type: string, pattern: '^whk_'}
        url: {type: string}
        events: {type: array, items: {type: string}, description: Empty is all types.}
        header_names: {type: array, items: {type: string}, description: The names of its own headers.}
        active: {type: boolean, description: 'False once it is switched off, by hand or by answering 410.'}
        paused_until:
          type: string
          nullable: true
          format: date-time
          description: Set while its deliveries wait because it answered with `Retry-After`.
        token_id: {type: string, nullable: true, description: The token with which the consumer added it. Null if an admin added it.}
        created_at: {type: string, format: date-time}
    WebhookAttempt:
      type: object
      required: [id, event_id, event_type, attempt, delivered, status, error, duration_ms, created_at]
      properties:
        id: {type: string, pattern: '^att_'}
        event_id: {type: string}
        event_type: {type: string}
        attempt: {type: integer, description: 'Counts from 1, and starts again with a resend.'}
        delivered: {type: boolean}
        status: {type: integer, nullable: true, description: The endpoint's HTTP status. Null if no answer came.}
        error: {type: string, nullable: true}
        duration_ms: {type: number}
        created_at: {type: string, format: date-time}
    LoggedRequest:
      type: object
      required: [request_id, at, method, route, status, duration_ms, provider_ms, consumer_id, code]
      properties:
        request_id: {type: string, format: uuid}
        at: {type: string, format: date-time}
        method: {type: string}
        route: {type: string, description: 'The pattern that matched, so that no license key is logged.'}
        status: {type: integer}
        duration_ms: {type: number}
        provider_ms: {type: number, description: The time spent on calls to the provider and between their retries.}
        consumer_id: {type: string, nullable: true, description: Null if the caller was not authenticated.}
        code: {type: string, nullable: true, description: 'The problem''s code, or null for a success.'}
    Breaker:
      type: object
      required: [provider, state, accounts]
      properties:
        provider: {type: string}
        state: {type: string, description: '`closed`, `open`, `half_open` or `held`.'}
        accounts:
          type: array
          description: The accounts whose own breaker is not closed.
          items:
            type: object
            required: [account, state, consumer_ids]
            properties:
              account: {type: string, description: The account's name in the logs.}
              state: {type: string, description: '`open`, `half_open` or `held`.'}
              consumer_ids: {type: array, items: {type: string}, description: The consumers that use it. Empty while Postgres is down.}
    Day:
      type: object
      required: [date, count, peak]
      properties:
        date: {type: string, format: date}
        count: {type: integer, description: The last number of licenses that was seen.}
        peak: {type: integer, description: 'The highest, including licenses that Keyward created and deleted between two syncs.'}
    Check:
      type: object
      required: [ok, sites]
      properties:
        ok: {type: boolean, description: False if the provider rejects the token.}
        sites: {type: integer, description: How many licenses the token sees.}
    Duplicate:
      type: object
      required: [domain, licenses]
      properties:
        domain: {type: string, description: Without a leading `www.`.}
        licenses:
          type: array
          description: Up to 100 of the sites that have it.
          items:
            type: object
            required: [license_id, account, consumer_ids]
            properties:
              license_id: {type: string}
              account: {type: string}
              consumer_ids: {type: array, items: {type: string}}
    ProviderSettings:
      type: object
      description: Durations are written as in the environment, such as `1.5s` or `10m`.
      properties:
        timeout: {type: string, description: Of one attempt.}
        attempts: {type: integer}
        max_wait: {type: string, description: The longest pause between attempts.}
        rate: {type: integer, description: Calls a second. 0 is no limit.}
        bulkhead: {type: integer, description: Calls at once on each replica.}
        cache_ttl: {type: string}
        breaker:
          type: object
          description: Each stands for the `BREAKER_` setting of its name.
          properties:
            failures: {type: integer}
            window: {oneOf: [{type: integer}, {type: string}], description: A number of calls or a duration.}
            min_calls: {type: integer}
            failure_rate: {type: integer}
            slow_call: {type: string}
            slow_rate: {type: integer}
            open_for: {type: string}
            probes: {type: integer}
            probe_failure_rate: {type: integer}
    AccountState:
      allOf:
        - $ref: '#/components/schemas/ProviderSettings'
        - type: object
          required: [overrides, held]
          properties:
            overrides: {$ref: '#/components/schemas/ProviderSettings'}
            attempts_fitted: {type: boolean, description: Present if `attempts` was lowered to fit the call budget.}
            held: {type: boolean}
    CursorMeta:
      type: object
      required: [next_cursor, per_page]
      properties:
        next_cursor: {type: string, nullable: true, description: Send it as `cursor` for the next page. Null at the end.}
        per_page: {type: integer}
    PollMeta:
      type: object
      required: [next_cursor, per_page]
      properties:
        next_cursor: {type: string, description: Send it as `cursor` for what follows. Never null.}
        per_page: {type: integer}
    PageMeta:
      type: object
      required: [page, per_page, total]
      properties:
        page: {type: integer}
        per_page: {type: integer}
        total: {type: integer, description: Items on all pages.}
    Freshness:
      type: object
      properties:
        stale: {type: boolean, description: Whether this is an old copy in place of a fresh one. It is the standby's or an outside provider's.}
        fetched_at: {type: string, format: date-time, description: When the provider was read. From outside providers only.}
    Problem:
      type: object
      description: Every failure is an RFC 9457 problem document, sent as `application/problem+json`.
      required: [type, title, status, code, detail, request_id]
      properties:
        meta: {$ref: '#/components/schemas/Freshness'}
        type: {type: string, description: 'Always `about:blank`.'}
        title: {type: string, description: The name of the HTTP status.}
        status: {type: integer, description: The HTTP status.}
        code: {type: string, description: 'The stable name of the failure, for programs. More may come.'}
        detail: {type: string, description: 'The cause, for people. Its wording may change.'}
        request_id: {type: string, format: uuid, description: Finds the request in the request log.}
        errors:
          type: object
          description: Messages by the name of the field at fault.
          additionalProperties: {type: array, items: {type: string}}
        license_id: {type: string, description: 'With `domain_taken`, the license that has the domain.'}
        verdict: {type: string, description: 'With `license_invalid`, the code that validation gives.'}
        refusal:
          type: string
          description: |
            Only from `/api/certificate`. A JWT that is signed as a certificate would be, with the claims `iss`
            (`keyward-refusal`), `consumer`, `key_sha256` (of the key as it was sent, without white space), `nonce`,
            `verdict`, `floating` if it is true, and `exp` (1). It has no `aud`.
        floating: {type: boolean, description: 'True when a certificate is refused as `not_activated` and the license''s seats float. Activate again.'}
        outcome_unknown: {type: boolean, description: 'True if the write may take effect although it failed. Send it again with the same `Idempotency-Key`. A later 5xx without this field says nothing about the earlier try.'}
        operation_id: {type: string, description: 'The caller''s operation that is in the way, or whose outcome is not known yet.'}

  responses:
    Consumer:
      description: The consumer.
      headers: *headers
      content:
        application/json:
          schema:
            type: object
            required: [data]
            properties:
              data: {$ref: '#/components/schemas/Consumer'}
          example: {data: *consumer}
    SigningKeys:
      description: The consumer's signing keys.
      headers: *headers
      content:
        application/json:
          schema:
            type: object
            required: [data]
            properties:
              meta: {$ref: '#/components/schemas/Freshness'}
              data:
                type: array
                items:
                  type: object
                  required: [kid, state, can_sign, shared, created_at, retired_at]
                  properties:
                    kid: {type: string}
                    state: {type: string, description: '`next`, `current` or `retired`.'}
                    can_sign: {type: boolean, description: False if an earlier release erased the private key. The key is listed until its last certificate expires.}
                    shared: {type: boolean, description: 'Another consumer can sign with the key too, or has builds that trust it. A shared key cannot be exported.'}
                    created_at: {type: string, format: date-time}
                    retired_at: {type: string, format: date-time, nullable: true}
          example:
            data:
              - {kid: sig_2d5g8k1n4r7v9y3b, state: current, can_sign: true, shared: false, created_at: '2026-03-01T08:10:00Z', retired_at: null}
    SigningKeyConflict:
      description: '`locks_out_builds` says which builds the step would lock out. `quota_exceeded` means that the consumer has 100 keys.'
      headers: *headers
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}
          example: {type: 'about:blank', title: Conflict, status: 409, code: locks_out_builds, detail: Withdrawing this key needs force., request_id: 01a2c266-416f-7a9c-b000-180a524d2072}
    Preflight:
      description: Any origin may send a POST.
      headers:
        X-Request-Id: {$ref: '#/components/headers/RequestId'}
        Access-Control-Allow-Origin: {$ref: '#/components/headers/AllowOrigin'}
    MalformedRequest:
      description: '`malformed_request`: the request cannot be parsed.'
      headers: *publicHeaders
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}
          example:
            type: 'about:blank'
            title: Bad Request
            status: 400
            code: malformed_request
            detail: The body is not valid JSON.
            request_id: 019cade3-7a20-7c41-9b6e-5d2f8a1c3e70
    Unauthenticated:
      description: '`unauthenticated`: the token is missing, unknown, expired or revoked.'
      headers: *publicHeaders
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}
          example:
            type: 'about:blank'
            title: Unauthorized
            status: 401
            code: unauthenticated
            detail: Send a token in the Authorization header.
            request_id: 019cade3-7a20-7c41-9b6e-5d2f8a1c3e70
    Forbidden:
      description: '`forbidden`: the token may not do this.'
      headers: *publicHeaders
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}
          example:
            type: 'about:blank'
            title: Forbidden
            status: 403
            code: forbidden
            detail: This token lacks the ability that the route needs.
            request_id: 019cade3-7a20-7c41-9b6e-5d2f8a1c3e70
    NotFound:
      description: '`not_found`: nothing that the caller may see is at this path.'
      headers: *publicHeaders
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}
          example:
            type: 'about:blank'
            title: Not Found
            status: 404
            code: not_found
            detail: Nothing has this id.
            request_id: 019cade3-7a20-7c41-9b6e-5d2f8a1c3e70
    LicenseConflict:
      description: >-
        `domain_taken`: the license named by `license_id` already has the domain. `operation_pending`: an
        earlier write with this key, or for this site, is unresolved; send the request again. `key_taken`:
        another of the consumer's licenses has the imported key. `quota_exceeded`: the account is at `max_licenses`.
      headers: &conflictHeaders
        X-Request-Id: {$ref: '#/components/headers/RequestId'}
        Retry-After: {description: 'With `operation_pending`, seconds to wait before trying again.', schema: {type: integer}}
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}
          example:
            type: 'about:blank'
            title: Conflict
            status: 409
            code: domain_taken
            detail: A license for shop.example.com already exists.
            request_id: 019cade3-7a20-7c41-9b6e-5d2f8a1c3e70
            license_id: lic_4k9d2m7q1x8c5v3b
    SellingConflict:
      description: >-
        `code_taken`: another plan has the code. `plan_in_use`: the plan has licenses. `meter_exhausted`: the amount
        would pass the limit. `trial_used`: the installation's trial was deleted or moved to a paid plan.
        `operation_pending`: an earlier write with this key is unresolved.
      headers: *conflictHeaders
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}
          example:
            type: 'about:blank'
            title: Conflict
            status: 409
            code: code_taken
            detail: Another plan of this consumer has that code.
            request_id: 019cade3-7a20-7c41-9b6e-5d2f8a1c3e70
    MailOff:
      description: >-
        `mail_off`: Keyward has no `SMTP_URL`, or the consumer has no `mail_from`. `operation_pending`: the license
        was changed meanwhile.
      headers: *conflictHeaders
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}
          example:
            type: 'about:blank'
            title: Conflict
            status: 409
            code: mail_off
            detail: Mail is off, because this Keyward has no SMTP_URL.
            request_id: 019cade3-7a20-7c41-9b6e-5d2f8a1c3e70
    PreconditionFailed:
      description: '`precondition_failed`: it has changed since it had the version in `If-Match`.'
      headers: *publicHeaders
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}
          example:
            type: 'about:blank'
            title: Precondition Failed
            status: 412
            code: precondition_failed
            detail: It has changed since you read it.
            request_id: 019cade3-7a20-7c41-9b6e-5d2f8a1c3e70
    OperationConflict:
      description: >-
        `operation_pending`: Keyward is still working on this write or an earlier one. `not_cancelable`: the
        operation is not a create that waits in the queue. `ruling_refused`: the evidence contradicts a ruling.
      headers: *conflictHeaders
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}
          example:
            type: 'about:blank'
            title: Conflict
            status: 409
            code: operation_pending
            detail: An earlier write for this site is not resolved yet.
            request_id: 019cade3-7a20-7c41-9b6e-5d2f8a1c3e70
            operation_id: op_5m8q2t6w9z3c7f1h
    SeatConflict:
      description: >-
        `activation_limit`: the license has no free seat.
      headers: *conflictHeaders
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}
          example:
            type: 'about:blank'
            title: Conflict
            status: 409
            code: activation_limit
            detail: The license has no free seat; its limit is 3.
            request_id: 019cade3-7a20-7c41-9b6e-5d2f8a1c3e70
    ConsumerConflict:
      description: >-
        `name_taken`: another consumer has the name. `consumer_in_use`: the consumer still has `local`
        licenses or unresolved operations. `last_admin`: no token with `consumers:manage` would be left.
      headers: *publicHeaders
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}
          example:
            type: 'about:blank'
            title: Conflict
            status: 409
            code: name_taken
            detail: A consumer named storefront already exists.
            request_id: 019cade3-7a20-7c41-9b6e-5d2f8a1c3e70
    RequestTooLarge:
      description: '`request_too_large`: the body is over 64 KiB, or an import''s over 8 MiB.'
      headers: *publicHeaders
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}
          example:
            type: 'about:blank'
            title: Request Entity Too Large
            status: 413
            code: request_too_large
            detail: The body is larger than 64 KiB.
            request_id: 019cade3-7a20-7c41-9b6e-5d2f8a1c3e70
    Invalid:
      description: >-
        `validation_failed`: `errors` names the fields at fault. `provider_rejected`: the provider refused
        them. `unsupported_by_provider`: it has no such feature. `idempotency_key_reused`: the key belongs to a
        different request.
      headers: *publicHeaders
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}
          example:
            type: 'about:blank'
            title: Unprocessable Entity
            status: 422
            code: validation_failed
            detail: Some fields are not valid.
            request_id: 019cade3-7a20-7c41-9b6e-5d2f8a1c3e70
            errors: {name: [is required]}
    LicenseInvalid:
      description: >-
        `license_invalid`: `verdict` says why the license is not good. `validation_failed`: `errors` names the
        fields at fault.
      headers: *publicHeaders
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}
          example:
            type: 'about:blank'
            title: Unprocessable Entity
            status: 422
            code: license_invalid
            detail: The license is not good for this request.
            request_id: 019cade3-7a20-7c41-9b6e-5d2f8a1c3e70
            verdict: expired
    RateLimited:
      description: '`rate_limited`: the caller has used up its allowance, or has 10,000 creates waiting.'
      headers: &retryHeaders
        X-Request-Id: {$ref: '#/components/headers/RequestId'}
        Retry-After: {$ref: '#/components/headers/RetryAfter'}
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}
          example:
            type: 'about:blank'
            title: Too Many Requests
            status: 429
            code: rate_limited
            detail: The limit of 600 requests a minute was reached.
            request_id: 019cade3-7a20-7c41-9b6e-5d2f8a1c3e70
    ProviderFailed:
      description: >-
        `provider_error`: the provider answered with a failure, or with nonsense. `provider_auth_failed`: it
        refused the stored provider token, though the caller's own is fine.
      headers: *publicHeaders
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}
          example:
            type: 'about:blank'
            title: Bad Gateway
            status: 502
            code: provider_error
            detail: The provider answered with status 500.
            request_id: 019cade3-7a20-7c41-9b6e-5d2f8a1c3e70
    Unavailable:
      description: >-
        `service_unavailable`: Postgres is down, or the replica is draining. `provider_busy`: the provider
        is taking no more calls for now.
      headers: *retryHeaders
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}
          example:
            type: 'about:blank'
            title: Service Unavailable
            status: 503
            code: service_unavailable
            detail: The database cannot be reached.
            request_id: 019cade3-7a20-7c41-9b6e-5d2f8a1c3e70
    ProviderUnavailable:
      description: '`provider_unavailable`: the provider could not be reached in time.'
      headers: *retryHeaders
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}
          example:
            type: 'about:blank'
            title: Gateway Timeout
            status: 504
            code: provider_unavailable
            detail: The provider did not answer in time.
            request_id: 019cade3-7a20-7c41-9b6e-5d2f8a1c3e70
    Problem:
      description: 'Any other failure, such as `method_not_allowed` (405) or `internal` (500).'
      headers: *publicHeaders
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}
          example:
            type: 'about:blank'
            title: Internal Server Error
            status: 500
            code: internal
            detail: Something went wrong on the server.
            request_id: 019cade3-7a20-7c41-9b6e-5d2f8a1c3e70
