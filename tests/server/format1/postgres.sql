CREATE TABLE public.accounts (
    uid integer NOT NULL,
    folded_name text NOT NULL,
    name text NOT NULL,
    password_hash text NOT NULL,
    email text NOT NULL,
    code text NOT NULL,
    is_active boolean NOT NULL,
    is_banned boolean NOT NULL,
    nonce bytea NOT NULL,
    last_origin bytea NOT NULL,
    created double precision NOT NULL
);
CREATE SEQUENCE public.accounts_uid_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.accounts_uid_seq OWNED BY public.accounts.uid;
CREATE TABLE public.alembic_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.chunks (
    sha256 bytea NOT NULL,
    number integer NOT NULL,
    data bytea NOT NULL
);
CREATE TABLE public.crashes (
    id text NOT NULL,
    game text NOT NULL,
    version text NOT NULL,
    platform text NOT NULL,
    kind text NOT NULL,
    summary text NOT NULL,
    traceback text NOT NULL,
    received double precision NOT NULL
);
CREATE TABLE public.reports (
    session bytea NOT NULL,
    round text NOT NULL,
    game text NOT NULL,
    received double precision NOT NULL
);
CREATE TABLE public.scores (
    session bytea NOT NULL,
    round text NOT NULL,
    uid integer NOT NULL,
    score_id integer NOT NULL,
    points integer NOT NULL,
    won boolean NOT NULL,
    details bytea NOT NULL
);
CREATE TABLE public.secrets (
    name text NOT NULL,
    value bytea NOT NULL
);
CREATE TABLE public.servers (
    id bytea NOT NULL,
    address text NOT NULL,
    name text NOT NULL,
    users integer NOT NULL,
    games integer NOT NULL,
    listings bytea NOT NULL,
    refreshed double precision NOT NULL
);
CREATE TABLE public.standings (
    game text NOT NULL,
    score_id integer NOT NULL,
    uid integer NOT NULL,
    points bigint NOT NULL,
    best integer NOT NULL,
    wins bigint NOT NULL,
    games bigint NOT NULL
);
CREATE TABLE public.updates (
    game text NOT NULL,
    platform text NOT NULL,
    language text NOT NULL,
    sha256 bytea NOT NULL,
    signed bytea NOT NULL
);
ALTER TABLE ONLY public.accounts ALTER COLUMN uid SET DEFAULT nextval('public.accounts_uid_seq'::regclass);
INSERT INTO public.accounts VALUES (1, 'zoë', 'Zoë', '$argon2id$v=19$m=19456,t=2,p=1$FO6MQ5Z+7ftfZ0QF7Wh6mg$NUeVhZrzlTAbZBLGFr5ue9shtuZhvtmYEqvPqF3SvPU', '', '98373641', true, false, '\xca3723a5bdd0aef3b1dd7c6bf4247979', '\x189551359987384c', 1798910359.1386201);
INSERT INTO public.accounts VALUES (2, 'banned', 'Banned', '$argon2id$v=19$m=19456,t=2,p=1$ZA43Il9hsf8zpOPlbOXa2A$laZ2EXjaSPg3qp/vC/wLiqSEkOhWaQe+OX4ER5svZHU', 'banned@example.org', '10498054', true, true, '\xc510976784bf50353aa19c65dcbe2424', '\x189551359987384c', 1798910359.2726252);
INSERT INTO public.accounts VALUES (3, 'waiting', 'Waiting', '$argon2id$v=19$m=19456,t=2,p=1$FXNNSYuErYbipxFqul46PQ$gtfhDP9tKnK642Gp77YXYAeOzGW3FEh3vz1T/nsDOyc', 'waiting@example.org', '12345678', false, false, '\x55fed3b71f94d31bc882631b21a5aa4a', '\x189551359987384c', 1798910359.3310235);
INSERT INTO public.alembic_version VALUES ('1');
INSERT INTO public.chunks VALUES ('\xcb6d53778ee066ce09befdca170120166e1b7b515e264ae03e732b16c8608dd7', 0, '\x746865207061746368');
INSERT INTO public.crashes VALUES ('bd4f404af34221606a96a839b26ee370', 'tanks', '1.0', 'linux, Python 3.11', 'crash', 'ValueError: no map', 'ValueError: no map
', 1798910361.0620131);
INSERT INTO public.reports VALUES ('\x95c2b06d8f1c28c0b6f80c67eb757d92', '1', 'tanks', 1798910359.4516041);
INSERT INTO public.reports VALUES ('\x95c2b06d8f1c28c0b6f80c67eb757d92', '2', 'tanks', 1798910359.4667404);
INSERT INTO public.scores VALUES ('\x95c2b06d8f1c28c0b6f80c67eb757d92', '1', 1, 0, 7, true, '\x006b');
INSERT INTO public.scores VALUES ('\x95c2b06d8f1c28c0b6f80c67eb757d92', '2', 1, 0, 5, false, '\x');
INSERT INTO public.secrets VALUES ('static key', '\x9334b9f81ebf636579966c2d367b9fa9295d063c89492a761724d6630c0f5daa');
INSERT INTO public.secrets VALUES ('signing key', '\xec5553b8779eaaaa49552d12566555267696b830d8c43e56d270c4e1580d9a58');
INSERT INTO public.secrets VALUES ('token key', '\x94b3abc9a98a033d27ffdd9dd4a456e6e7421c772dbae25621a2b1f2c42b7b66');
INSERT INTO public.standings VALUES ('tanks', 0, 1, 12, 7, 1, 2);
INSERT INTO public.updates VALUES ('tanks', 'any', 'any', '\xcb6d53778ee066ce09befdca170120166e1b7b515e264ae03e732b16c8608dd7', '\x56f7e3343262b0bbec3679749cf6e73dfa94aad7c11f3d63fc703863a30c2b2f2c0755bb912dd2f68b05fd1c707ee7890e592f8305b29041b2c8d2517de82b0997a574616e6b73a3616e79a3616e79a3312e31a009c420cb6d53778ee066ce09befdca170120166e1b7b515e264ae03e732b16c8608dd7');
SELECT pg_catalog.setval('public.accounts_uid_seq', 3, true);
ALTER TABLE ONLY public.accounts
    ADD CONSTRAINT accounts_folded_name_key UNIQUE (folded_name);
ALTER TABLE ONLY public.accounts
    ADD CONSTRAINT accounts_pkey PRIMARY KEY (uid);
ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.chunks
    ADD CONSTRAINT chunks_pkey PRIMARY KEY (sha256, number);
ALTER TABLE ONLY public.crashes
    ADD CONSTRAINT crashes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.reports
    ADD CONSTRAINT reports_pkey PRIMARY KEY (session, round);
ALTER TABLE ONLY public.scores
    ADD CONSTRAINT scores_pkey PRIMARY KEY (session, round, uid, score_id);
ALTER TABLE ONLY public.secrets
    ADD CONSTRAINT secrets_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.servers
    ADD CONSTRAINT servers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.standings
    ADD CONSTRAINT standings_pkey PRIMARY KEY (game, score_id, uid);
ALTER TABLE ONLY public.updates
    ADD CONSTRAINT updates_pkey PRIMARY KEY (game, platform, language);
CREATE INDEX crashes_by_age ON public.crashes USING btree (received);
CREATE INDEX standings_by_points ON public.standings USING btree (game, score_id, points);
