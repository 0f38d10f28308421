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
INSERT INTO public.accounts VALUES (1, 'zoë', 'Zoë', '$argon2id$v=19$m=19456,t=2,p=1$1p+Mygzs3jOFpvtLsvpjBg$Gdc8MHunU+nkQW1/bonr5vqviuNAvnrMlw7g1i7R1uA', '', '67084044', true, false, '\x5ac08551a87855d19bc221479beec74d', '\x87fd956539ed91eb', 1798911028.340008);
INSERT INTO public.accounts VALUES (2, 'banned', 'Banned', '$argon2id$v=19$m=19456,t=2,p=1$4XjOVNTc6gzuxUKSrR+Lsg$iX6Lt8uPreC3LTNb6akLiJSmD6NHKCM/C/pzEppOqOs', 'banned@example.org', '49628970', true, true, '\xeae034d3f6e6ac03e3d3648bd4043b62', '\x87fd956539ed91eb', 1798911028.5640547);
INSERT INTO public.accounts VALUES (3, 'waiting', 'Waiting', '$argon2id$v=19$m=19456,t=2,p=1$2H8e+EyWW7u5IFD3YCVZdg$2PK/3s5BScwFs8zf3rkC7NXs0pLj4mKQ8tLBzOWfbBw', 'waiting@example.org', '12345678', false, false, '\xd79492ea24b17b8e4c80d121644182bc', '\x87fd956539ed91eb', 1798911028.6614535);
INSERT INTO public.alembic_version VALUES ('1');
INSERT INTO public.chunks VALUES ('\xcb6d53778ee066ce09befdca170120166e1b7b515e264ae03e732b16c8608dd7', 0, '\x746865207061746368');
INSERT INTO public.crashes VALUES ('83f5ee91b0a354c0d137541c0da52790', 'tanks', '1.0', 'linux, Python 3.11', 'crash', 'ValueError: no map', 'ValueError: no map
', 1798911031.200783);
INSERT INTO public.reports VALUES ('\xa4bf526bef3441a03f2cbd227465b455', '1', 'tanks', 1798911028.7767856);
INSERT INTO public.reports VALUES ('\xa4bf526bef3441a03f2cbd227465b455', '2', 'tanks', 1798911028.7999494);
INSERT INTO public.scores VALUES ('\xa4bf526bef3441a03f2cbd227465b455', '1', 1, 0, 7, true, '\x006b');
INSERT INTO public.scores VALUES ('\xa4bf526bef3441a03f2cbd227465b455', '2', 1, 0, 5, false, '\x');
INSERT INTO public.secrets VALUES ('static key', '\x168c29fd5b26f717ee408c77dcdfd9591ad7c2b6ee8c77ca80b6ff883b8dd0d9');
INSERT INTO public.secrets VALUES ('signing key', '\x02d0e031e33364bb66f440b74b1e0ac05f3ee2a5284a7d04372146d11e477d6a');
INSERT INTO public.secrets VALUES ('token key', '\x334a5af0e42f5382973b106eeb6d411518851a597057aff0fa4c810b351b5168');
INSERT INTO public.standings VALUES ('tanks', 0, 1, 12, 7, 1, 2);
INSERT INTO public.updates VALUES ('tanks', 'any', 'any', '\xcb6d53778ee066ce09befdca170120166e1b7b515e264ae03e732b16c8608dd7', '\x061e2eb90081611168f2da25c2d5c916cb4e5b106ed236358b97d8bfc443a2ae8023ef7a10a070e4eb39682453e7bf6aee33d59832c82bb46b2355765289250597a574616e6b73a3616e79a3616e79a3312e31a009c420cb6d53778ee066ce09befdca170120166e1b7b515e264ae03e732b16c8608dd7');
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
CREATE INDEX standings_by_best ON public.standings USING btree (game, score_id, best);
CREATE INDEX standings_by_games ON public.standings USING btree (game, score_id, games);
CREATE INDEX standings_by_points ON public.standings USING btree (game, score_id, points);
CREATE INDEX standings_by_wins ON public.standings USING btree (game, score_id, wins);
