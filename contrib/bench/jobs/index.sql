-- Fills a table, indexes it and scans it.
create table t(id integer primary key, a text, b real);
with recursive c(x) as (select 1 union all select x + 1 from c where x < 300000)
    insert into t select x, printf('%08x-%d', (x * 2654435761) % 4294967296, x), x * 0.5 from c;
create index ia on t(a);
select count(*), sum(length(upper(a) || lower(a))) from t;
select substr(a, 1, 2) k, count(*) from t group by k order by 2 desc, 1 limit 1;
