package warc

import "testing"

func post(contentType, sent string) call {
	return call{method: "POST", url: site + "/s", sent: sent, body: "hits", asked: header("Content-Type: " + contentType)}
}

// keys are what `warcio cdx-index` 2.4.11 gives.
var keys = []struct {
	call
	key string
}{
	{call{url: "https://WWW2.Museum.example/Art/?b=2&A=%C3%A9&c='"}, "example,museum)/art/?a=%c3%a9&b=2&c=%27"},
	{call{url: "http://127.0.0.1:8080/a%20b?", body: "same"}, "1,0,0,127:8080)/a%20b"},
	{call{url: "http://[::1]:80", body: "same"}, "[::1])/"},
	{call{method: "HEAD", url: site + "/?a=1"}, "example,museum)/?__wb_method=head&__wb_post_data=&a=1"},
	{post("application/x-www-form-urlencoded", "q=Caf%C3%A9+x%20y%26&a=1"), "example,museum)/s?__wb_method=post&a=1&q=caf%C3%A9+x%20y%26"},
	{post("application/x-www-form-urlencoded", "q=%E9"), "example,museum)/s?&__wb_method=post"},
	{post("application/json; charset=utf-8", `{"q":"a b~*","f":{"id":[1,2.50],"on":true,"no":null,"e":""}}`), "example,museum)/s?__wb_method=post&id.2_=2.5&id=1&no=null&on=true&q=a+b~*"},
	{post("text/plain", "words"), "example,museum)/s?&__wb_method=post"},
	{post("application/x-protobuf", "\x00\xff"), "example,museum)/s?__wb_method=post&__wb_post_data=ap8="},
	{post("multipart/form-data; boundary=XX", "--XX\r\nContent-Disposition: form-data; name=\"q\"\r\n\r\nold river\r\n--XX--\r\n"), "example,museum)/s?__wb_method=post&q=old+river"},
}

func TestKeysAreThoseOfReplayTools(t *testing.T) {
	for _, k := range keys {
		a := archiveOf(t, Options{}, k.call)
		check(t, a)
		var got string
		for entry, err := range Index(a.Reader(), "a.warc.gz") {
			must(t, err)
			got += entry.Key
		}
		want(t, got, k.key)
	}
}
