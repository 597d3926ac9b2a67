-- An offset of 0 points to the WARC as a whole, whose first response is then the page.
SELECT json_object('id', CAST(page.rowid AS TEXT), 'url', entry.url || page.route, 'ts', entry.date, 'title', page.title) || char(10)
FROM page JOIN entry ON entry.rowid = (
    SELECT rowid FROM entry WHERE warc = page.warc AND start >= page.start ORDER BY start LIMIT 1
)
ORDER BY page.rowid
