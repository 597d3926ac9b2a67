<?xpacket begin="{{.Mark}}" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description rdf:about="" xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmlns:pdf="http://ns.adobe.com/pdf/1.3/">
<dc:format>application/pdf</dc:format>
{{- with .Title}}
<dc:title><rdf:Alt><rdf:li xml:lang="x-default">{{html .}}</rdf:li></rdf:Alt></dc:title>
{{- end}}
{{- with .URL}}
<dc:source>{{html .}}</dc:source>
{{- end}}
{{- with .Rights}}
<dc:rights><rdf:Alt><rdf:li xml:lang="x-default">{{html .}}</rdf:li></rdf:Alt></dc:rights>
{{- end}}
{{- with .Time}}
<xmp:CreateDate>{{.}}</xmp:CreateDate>
<xmp:ModifyDate>{{.}}</xmp:ModifyDate>
{{- end}}
{{- with .Creator}}
<xmp:CreatorTool>{{html .}}</xmp:CreatorTool>
{{- end}}
{{- with .Producer}}
<pdf:Producer>{{html .}}</pdf:Producer>
{{- end}}
</rdf:Description>
{{- if .Part}}
<rdf:Description rdf:about="" xmlns:pdfaid="http://www.aiim.org/pdfa/ns/id/">
<pdfaid:part>{{.Part}}</pdfaid:part>
<pdfaid:conformance>{{.Conformance}}</pdfaid:conformance>
</rdf:Description>
{{- end}}
</rdf:RDF>
</x:xmpmeta>
<?xpacket end="w"?>
